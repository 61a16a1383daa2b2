#include "absl/strings/escaping.h"
#include "store/request_file.h"
#include "store/state_file.h"
#include "support/digest.h"
#include "support/json.h"
#include "tests/fuzz/fuzzing.h"

// The input as the request file and as the state file.
void autoscaler::Fuzz(absl::string_view text) {
  if (const auto request = store::LoadRequest(AsFile(text)); request.ok()) {
    store::RequestToValue(*request);
  }
  store::LoadRecords(AsFile(text)).IgnoreError();
  // With the right checksum, since nearly every input would end at that.
  Value file = ParseJson(text).value_or(Value());
  if (!file.Has("records")) return;
  file.Set("sha256", absl::BytesToHexString(Sha256(ToJson(file["records"]))));
  store::LoadRecords(AsFile(ToJson(file))).IgnoreError();
}
