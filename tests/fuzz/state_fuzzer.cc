#include "absl/strings/escaping.h"
#include "node_setup/access.h"
#include "providers/local/host_table.h"
#include "providers/process/node_files.h"
#include "store/controls_file.h"
#include "store/request_file.h"
#include "store/state_file.h"
#include "support/digest.h"
#include "support/json.h"
#include "tests/fuzz/fuzzing.h"

namespace autoscaler {
namespace {

void ReadProvidersFiles(absl::string_view text) {
  static const InputFolder folder({"ray/cluster-fuzz.state", "node.json"});
  AsFile(text);
  setenv("RAY_TMPDIR", folder.path().c_str(), /*replace=*/1);
  const Value config = Value::Map{{"provider", Value::Map{{"head_ip", "head"}}}};
  local::HostTableStore hosts({.cluster_name = "fuzz", .config = node_setup::AsOnHead(config)});
  hosts.Read(absl::InfiniteFuture()).IgnoreError();
  const absl::StatusOr<Instance> node = process::NodeFiles(folder.path()).ReadRecord("node");
  Require(!node.ok() || !node->hosts.empty(), "a node has a host");
}

}  // namespace
}  // namespace autoscaler

// The input as the table of `local` hosts, a record of `process`, the operator's orders, the
// request file and the state file.
void autoscaler::Fuzz(absl::string_view text) {
  ReadProvidersFiles(text);
  if (const auto controls = store::LoadControls(AsFile(text)); controls.ok()) {
    Require(store::ControlsFromValue(store::ControlsToValue(*controls)).has_value(),
            "orders that were read can be saved and read again");
  }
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
