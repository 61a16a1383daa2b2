#include "providers/aws/client/api.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "model/status_macros.h"
#include "providers/aws/client/credential_sources.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/client/wire.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::aws {
namespace {

constexpr int kAttemptsWhenThrottled = 9;
constexpr int kAttemptsOtherwise = 4;
constexpr absl::Duration kFirstPause = absl::Milliseconds(200);
constexpr absl::Duration kLongestPause = absl::Seconds(8);

absl::Duration JitteredPause(int attempt) {
  std::random_device entropy;
  return std::min(kFirstPause * (1 << (attempt - 1)), kLongestPause) *
         std::uniform_real_distribution(0.1, 1.0)(entropy);
}

bool CreatesSomething(absl::string_view action) {
  return action == "RunInstances" || (absl::StartsWith(action, "Create") && action != "CreateTags");
}

bool IsCredentialError(const absl::Status& error) {
  const std::string code = ErrorCode(error);
  return absl::StrContains(code, "Expired") || code == "AuthFailure" ||
         code == "InvalidClientTokenId";
}

int AttemptsFor(const absl::Status& error, absl::string_view action) {
  if (IsCredentialError(error)) return 2;
  if (ErrorCode(error) == "IncorrectInstanceState") return 1;
  switch (KindOf(error)) {
    case ErrorKind::kTransient:
      return ErrorCode(error).empty() ? kAttemptsOtherwise : kAttemptsWhenThrottled;
    case ErrorKind::kOutcomeUnknown:
      return CreatesSomething(action) ? 1 : kAttemptsOtherwise;
    default:
      return 1;
  }
}

// Fails unless the root is ACTIONResponse, so that a proxy's page is not read as an empty reply.
absl::StatusOr<Value> Unwrap(absl::string_view body, absl::string_view action) {
  ASSIGN_OR_RETURN(Value document, ParseXml(body));
  const std::string root = absl::StrCat(action, "Response");
  if (!document.Has(root)) return absl::DataLossError("the reply is not from AWS");
  Value& contents = document.Edit(root);
  const std::string result = absl::StrCat(action, "Result");
  return std::move(contents.Has(result) ? contents.Edit(result) : contents);
}

}  // namespace

Api::Api(Value provider, Profile profile)
    : provider_(std::move(provider)),
      profile_(std::move(profile)),
      client_({.authority = {.file = ExpandHome(profile_.Setting("AWS_CA_BUNDLE", "ca_bundle"))}}),
      credentials_(
          [this](absl::Time deadline) { return FindCredentials(provider_, client_, deadline); }) {}

absl::StatusOr<Value> Api::Attempt(Service service, absl::string_view action, Value parameters,
                                   const Credentials& credentials, absl::Time deadline) const {
  const Endpoint endpoint = FindEndpoint(service, provider_, profile_);
  http::Request request{
      .method = "POST",
      .url = endpoint.url,
      .sigv4 = http::SigV4{endpoint.region, endpoint.service, credentials.access_key_id,
                           credentials.secret_access_key}};
  const bool speaks_json = service == Service::kPricing;
  if (speaks_json) {
    request.headers = {{"Content-Type", "application/x-amz-json-1.1"},
                       {"X-Amz-Target", absl::StrCat("AWSPriceListService.", action)}};
    request.body = ToJson(parameters);
  } else {
    request.headers = {{"Content-Type", "application/x-www-form-urlencoded"}};
    parameters.Set("Action", action);
    parameters.Set("Version", endpoint.api_version);
    request.body = EncodeForm(parameters);
  }
  if (!credentials.session_token.empty()) {
    request.headers.emplace_back("X-Amz-Security-Token", credentials.session_token);
  }
  ASSIGN_OR_RETURN(const http::Response reply, client_.Send(request, deadline));
  if (!reply.Succeeded()) return ErrorFromReply(reply);
  return speaks_json ? ParseJson(reply.body) : Unwrap(reply.body, action);
}

absl::StatusOr<Value> Api::Call(Service service, absl::string_view action, const Value& parameters,
                                absl::Time deadline) {
  absl::Status doubt;
  for (int attempt = 1;; ++attempt) {
    const absl::StatusOr<Credentials> credentials = credentials_.Get(WallNow(), deadline);
    if (!credentials.ok()) return doubt.ok() ? credentials.status() : doubt;
    absl::StatusOr<Value> reply = Attempt(service, action, parameters, *credentials, deadline);
    if (reply.ok()) return reply;
    absl::Status error = WithContext(reply.status(), action);
    if (KindOf(error) == ErrorKind::kOutcomeUnknown) doubt = error;
    if (IsCredentialError(error)) credentials_.Invalidate(deadline);
    if (attempt >= AttemptsFor(error, action) || !PauseBefore(deadline, JitteredPause(attempt))) {
      return KindOf(error) == ErrorKind::kTransient && !doubt.ok() ? doubt : error;
    }
  }
}

absl::StatusOr<Value> Api::CallUntilVisible(
    absl::string_view action, const Value& parameters,
    const std::function<bool(const absl::Status&)>& is_too_early, absl::Duration patience,
    absl::Time deadline) {
  const absl::Time give_up = std::min(deadline, SteadyNow() + patience);
  while (true) {
    absl::StatusOr<Value> reply = Call(Service::kEc2, action, parameters, deadline);
    if (!is_too_early(reply.status()) || !PauseBefore(give_up, absl::Seconds(1))) return reply;
  }
}

absl::StatusOr<Value::List> Api::Collect(absl::string_view action, Value parameters,
                                         absl::string_view set, absl::Time deadline) {
  Value::List items;
  while (true) {
    ASSIGN_OR_RETURN(const Value page, Call(Service::kEc2, action, parameters, deadline));
    items.insert(items.end(), page[set].AsList().begin(), page[set].AsList().end());
    const std::string token = page["nextToken"].AsString();
    if (token.empty()) return items;
    parameters.Set("NextToken", token);
  }
}

Value Filter(absl::string_view name, const std::vector<std::string>& values) {
  return Value::Map{{"Name", name}, {"Values", StringList(values)}};
}

Value StringList(const std::vector<std::string>& strings) {
  return Value::List(strings.begin(), strings.end());
}

bool PauseBefore(absl::Time deadline, absl::Duration pause) {
  if (SteadyNow() + 2 * pause >= deadline) return false;
  absl::SleepFor(pause);
  return true;
}

}  // namespace autoscaler::aws
