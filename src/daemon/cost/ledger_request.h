#pragma once

#include <optional>
#include <string>

#include "ledger/run.h"
#include "support/cluster_paths.h"

// How a command asks the daemon for what it has not written to the ledger yet.
namespace autoscaler::daemon {

// As Bookkeeper::LiveRun, and unset if no daemon answers.
std::optional<ledger::Run> AskDaemonForRun(const ClusterPaths& paths);

bool IsLedgerRequest(const std::string& body);
std::string AnswerLedgerRequest(std::optional<ledger::Run> run);

}  // namespace autoscaler::daemon
