#include "autoscaler/provider_error.h"

#include <algorithm>
#include <array>

#include "absl/strings/cord.h"
#include "model/error_kinds.h"

namespace autoscaler {
namespace {

constexpr char kKindPayload[] = "autoscaler/error-kind";

struct KindEntry {
  ErrorKind kind;
  absl::StatusCode code;
  absl::string_view name;
};

constexpr auto kErrorKinds = std::to_array<KindEntry>({
    {ErrorKind::kNoCapacity, absl::StatusCode::kResourceExhausted, "no capacity"},
    {ErrorKind::kQuota, absl::StatusCode::kResourceExhausted, "quota"},
    {ErrorKind::kTransient, absl::StatusCode::kUnavailable, "transient"},
    {ErrorKind::kInvalidConfig, absl::StatusCode::kInvalidArgument, "invalid config"},
    {ErrorKind::kDenied, absl::StatusCode::kPermissionDenied, "denied"},
    {ErrorKind::kOutcomeUnknown, absl::StatusCode::kUnknown, "outcome unknown"},
});

const KindEntry& EntryOf(ErrorKind kind) {
  return *std::ranges::find(kErrorKinds, kind, &KindEntry::kind);
}

}  // namespace

absl::Status ProviderError(ErrorKind kind, absl::string_view message) {
  absl::Status error(EntryOf(kind).code, message);
  error.SetPayload(kKindPayload, absl::Cord(Name(kind)));
  return error;
}

ErrorKind KindOf(const absl::Status& error) {
  const auto payload = error.GetPayload(kKindPayload);
  for (const KindEntry& entry : kErrorKinds) {
    if (payload == entry.name) return entry.kind;
  }
  return ErrorKind::kOutcomeUnknown;
}

absl::string_view Name(ErrorKind kind) { return EntryOf(kind).name; }

bool IsRetryable(const absl::Status& error) {
  const ErrorKind kind = KindOf(error);
  return kind == ErrorKind::kTransient || kind == ErrorKind::kOutcomeUnknown;
}

absl::Status AsDefiniteFailure(const absl::Status& status) {
  if (status.ok() || KindOf(status) != ErrorKind::kOutcomeUnknown) return status;
  return ProviderError(ErrorKind::kTransient, status.message());
}

}  // namespace autoscaler
