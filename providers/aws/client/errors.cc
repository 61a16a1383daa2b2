#include "providers/aws/client/errors.h"

#include <array>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "providers/aws/client/wire.h"
#include "support/json.h"

namespace autoscaler::aws {
namespace {

constexpr char kCodePayload[] = "autoscaler/aws-error-code";

using enum ErrorKind;

// Error codes that Classify's rules on names and HTTP statuses would get wrong.
constexpr auto kKindOfCode = std::to_array<std::pair<absl::string_view, ErrorKind>>({
    {"InsufficientFreeAddressesInSubnet", kNoCapacity},
    {"ReservationCapacityExceeded", kNoCapacity},
    {"SpotMaxPriceTooLow", kNoCapacity},
    {"UnfulfillableCapacity", kNoCapacity},
    // The zone does not offer the type.
    {"Unsupported", kNoCapacity},
    {"MaxSpotInstanceCountExceeded", kQuota},
    {"PendingVerification", kQuota},
    {"IDPCommunicationError", kTransient},
    {"IncorrectInstanceState", kTransient},
    {"RequestLimitExceeded", kTransient},
    {"RequestResourceCountExceeded", kTransient},
    {"AccessDeniedException", kDenied},
    {"AuthFailure", kDenied},
    {"Blocked", kDenied},
    {"ExpiredToken", kDenied},
    {"ExpiredTokenException", kDenied},
    {"InvalidIdentityToken", kDenied},
    {"OperationNotPermitted", kDenied},
    {"OptInRequired", kDenied},
    {"RequestExpired", kDenied},
    {"UnauthorizedOperation", kDenied},
    {"UnrecognizedClientException", kDenied},
    // An earlier call with this client token did launch something.
    {"IdempotentInstanceTerminated", kOutcomeUnknown},
    {"IdempotentParameterMismatch", kOutcomeUnknown},
    {"RequestTimeout", kOutcomeUnknown},
});

ErrorKind Classify(absl::string_view code, int status) {
  for (const auto& [known, kind] : kKindOfCode) {
    if (known == code) return kind;
  }
  if (absl::StrContains(code, "Throttl") || status == 429) return kTransient;
  if (absl::StartsWith(code, "Insufficient") && absl::StrContains(code, "Capacity")) {
    return kNoCapacity;
  }
  if (absl::EndsWith(code, "LimitExceeded")) return kQuota;
  if (status == 401 || status == 403) return kDenied;
  return status >= 400 && status < 500 && status != 408 ? kInvalidConfig : kOutcomeUnknown;
}

// EC2, IAM and the JSON services each nest the code and the message differently.
std::pair<std::string, std::string> CodeAndMessage(const std::string& body) {
  if (const auto xml = ParseXml(body); xml.ok()) {
    const Value& outer = (*xml)[xml->Has("Response") ? "Response" : "ErrorResponse"];
    const Value& error = outer.Has("Errors") ? outer["Errors"]["Error"] : outer["Error"];
    return {error["Code"].AsString(), error["Message"].AsString()};
  }
  const Value json = ParseJson(body).value_or(Value());
  const std::string type = json["__type"].AsString();
  return {type.substr(type.find('#') + 1), json["Message"].AsString(json["message"].AsString())};
}

}  // namespace

absl::Status ErrorFromReply(const http::Response& reply) {
  const auto [code, message] = CodeAndMessage(reply.body);
  // When AWS rejects a signature, the later lines quote the request, session token included.
  const std::string first_line = message.substr(0, message.find('\n'));
  absl::Status error = ProviderError(Classify(code, reply.status),
                                     code.empty() ? absl::StrCat("HTTP status ", reply.status)
                                                  : absl::StrCat(code, ": ", first_line));
  error.SetPayload(kCodePayload, absl::Cord(code));
  return error;
}

std::string ErrorCode(const absl::Status& error) {
  return std::string(error.GetPayload(kCodePayload).value_or(absl::Cord()));
}

}  // namespace autoscaler::aws
