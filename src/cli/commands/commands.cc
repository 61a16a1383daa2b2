#include "cli/commands/commands.h"

namespace autoscaler::cli {

std::vector<CommandEntry> AllCommands() {
  constexpr char kRun[] = "Start and stop a cluster";
  constexpr char kSteer[] = "Steer it";
  constexpr char kWatch[] = "Watch it";
  constexpr char kUse[] = "Work on it";
  constexpr char kCheck[] = "Check a cluster file";
  constexpr char kTry[] = "Rehearse";
  constexpr char kServe[] = "Run the daemon yourself";
  constexpr char kTools[] = "Set up an editor or a shell";
  constexpr char kHidden[] = "";
  // clang-format off
  return {
      {"up", kRun, "Start a cluster, or bring a running one in line with its file", MakeUp},
      {"down", kRun, "Stop the daemon and remove the cluster's machines", MakeDown},
      {"list", kRun, "Show the clusters that were started from this machine", MakeList},
      {"request", kSteer, "Keep room for resources, as request_resources does", MakeRequest},
      {"drain", kSteer, "Take workers out, once their work has ended or by a deadline", MakeDrain},
      {"pause", kSteer, "Launch and remove nothing, while status and metrics go on", MakePause},
      {"resume", kSteer, "End a pause", MakeResume},
      {"stop-daemon", kSteer, "Stop scaling, and leave every node running", MakeStopDaemon},
      {"status", kWatch, "Show nodes, usage, demand and failures", MakeStatus},
      {"why", kWatch, "Explain each pending demand and each node that stays", MakeWhy},
      {"cost", kWatch, "Show what it has cost, by day, type, market and Ray job", MakeCost},
      {"dashboard", kWatch, "Reach the status page, through SSH if need be", MakeDashboard},
      {"monitor", kWatch, "Follow the daemon's log", MakeMonitor},
      {"cluster-dump", kWatch, "Collect the logs of every node in one archive", MakeClusterDump},
      {"get-head-ip", kWatch, "Print the head's address", MakeGetHeadIp},
      {"get-worker-ips", kWatch, "Print the workers' addresses", MakeGetWorkerIps},
      {"exec", kUse, "Run a command on the head", MakeExec},
      {"attach", kUse, "Open a shell on the head", MakeAttach},
      {"submit", kUse, "Upload a Python script to the head and run it", MakeSubmit},
      {"rsync-up", kUse, "Copy files to the head", MakeRsyncUp},
      {"rsync-down", kUse, "Copy files from the head", MakeRsyncDown},
      {"validate", kCheck, "Check cluster files, without a network or credentials", MakeValidate},
      {"migrate", kCheck, "Print the modern form of a legacy cluster file", MakeMigrate},
      {"offerings", kCheck, "List the machines that each node type may become, with prices", MakeOfferings},
      {"plan", kCheck, "Show what would be launched and removed, and why", MakePlanCommand},
      {"simulate", kCheck, "Run a workload, or replay past work, in virtual time", MakeSimulate},
      {"sandbox submit", kTry, "Submit simulated tasks, actors or placement groups", MakeSandboxSubmit},
      {"sandbox cancel", kTry, "Cancel simulated work", MakeSandboxCancel},
      {"sandbox inspect", kTry, "Show the simulated machines and work", MakeSandboxInspect},
      {"sandbox market", kTry, "Make a node type scarce, sold out or broken", MakeSandboxMarket},
      {"sandbox preempt", kTry, "Take a machine away, as a spot market does", MakeSandboxPreempt},
      {"kill-random-node", kTry, "Stop Ray on a random worker, or terminate it", MakeKillRandomNode},
      {"check-provider", kTry, "Check a provider against the rules that all must keep", MakeCheckProvider},
      {"daemon", kServe, "Scale the cluster, in the foreground", MakeDaemon},
      {"kuberay-autoscaler", kServe, "Scale a RayCluster, as its sidecar", MakeKubeRayAutoscaler},
      {"schema", kTools, "Print the JSON Schema of cluster files, for editors", MakeSchema},
      {"completion", kTools, "Print the script that completes commands in a shell", MakeCompletion},
      {"sandbox serve", kHidden, "Run a sandbox in the foreground", MakeSandboxServe},
      {"sandbox add-node", kHidden, "Start a raylet that has no machine", MakeSandboxAddNode},
      {"sandbox remove-node", kHidden, "Stop the raylets of an instance id", MakeSandboxRemoveNode},
      {"start-daemon", kHidden, "On the head: start the daemon under its supervisor", MakeStartDaemon},
      {"export-ledger", kHidden, "On the head: print the ledger, for `cost` and `down`", MakeExportLedger},
      {"supervise", kHidden, "Run the daemon, and restart it when it fails", MakeSupervise},
      {"after-reboot", kHidden, "On the head: remove the workers that a reboot left without Ray", MakeAfterReboot},
      {"look-at", kHidden, "For `list`: print one cluster's state as JSON", MakeLookAt},
      {"print-history", kHidden, "On the head: print the history that `simulate` replays", MakePrintHistory},
      {"bundle", kHidden, "Write a self-contained copy of this program", MakeBundle},
  };
  // clang-format on
}

}  // namespace autoscaler::cli
