#include "daemon/cost/ledger_request.h"

#include "daemon/web/web_server.h"
#include "ledger/ledger_file.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

constexpr char kLedgerRequest[] = R"({"ledger": true})";
constexpr absl::Duration kLedgerTimeout = absl::Seconds(10);

}  // namespace

std::optional<ledger::Run> AskDaemonForRun(const ClusterPaths& paths) {
  const auto reply = WebServer::AskPrivate(paths.dir(), kLedgerRequest, kLedgerTimeout);
  if (!reply.ok()) return std::nullopt;
  auto runs = ledger::RunsFromValue(ParseJson(reply->body).value_or(Value()));
  if (!runs.ok() || runs->empty()) return std::nullopt;
  return std::move(runs->front());
}

bool IsLedgerRequest(const std::string& body) { return body == kLedgerRequest; }

std::string AnswerLedgerRequest(std::optional<ledger::Run> run) {
  std::vector<ledger::Run> runs;
  if (run) runs.push_back(*std::move(run));
  return ToJson(ledger::RunsToValue(runs));
}

}  // namespace autoscaler::daemon
