#include "ledger/ledger_file.h"
#include "ledger/report.h"
#include "status/status_json.h"
#include "status/status_text.h"
#include "status/why.h"
#include "support/clock.h"
#include "support/json.h"
#include "tests/fuzz/fuzzing.h"

namespace autoscaler {
namespace {

// The rows of the ledger's file go through the same codec as this document.
void ReadAsLedger(const Value& document) {
  absl::StatusOr<std::vector<ledger::Run>> runs = ledger::RunsFromValue(document);
  if (!runs.ok() || runs->empty()) return;
  ledger::EndSuperseded(*runs);
  ledger::BillUnwatched(SteadyNow(), /*alive=*/{}, runs->back());
  const status::CostReport report = ledger::ReportOn(*runs);
  status::CostText("fuzz", report);
  Require(ParseJson(ToJson(status::CostValue("fuzz", report))).ok(), "`cost --json` is JSON");
  ledger::RunsToValue(*runs);
}

}  // namespace
}  // namespace autoscaler

// Whatever the status file holds, `status` and `why` can print it. So can `cost` any ledger.
void autoscaler::Fuzz(absl::string_view text) {
  const absl::StatusOr<Value> file = ParseJson(text);
  if (!file.ok()) return;
  if (file->Has("runs")) return ReadAsLedger(*file);
  const status::Status read = status::StatusFromValue(*file);
  status::ToValue(read);
  status::StatusText(read, read.updated_at);
  status::WhyText(read, "");
}
