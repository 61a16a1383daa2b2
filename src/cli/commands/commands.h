#pragma once

#include <memory>

#include "cli/command.h"

namespace autoscaler::cli {

// Each is defined in the file of its name.
std::unique_ptr<Command> MakeAfterReboot();
std::unique_ptr<Command> MakeAttach();
std::unique_ptr<Command> MakeBundle();
std::unique_ptr<Command> MakeCheckProvider();
std::unique_ptr<Command> MakeClusterDump();
std::unique_ptr<Command> MakeCompletion();
std::unique_ptr<Command> MakeCost();
std::unique_ptr<Command> MakeDaemon();
std::unique_ptr<Command> MakeDashboard();
std::unique_ptr<Command> MakeDown();
std::unique_ptr<Command> MakeExec();
std::unique_ptr<Command> MakeExportLedger();
std::unique_ptr<Command> MakeGetHeadIp();
std::unique_ptr<Command> MakeGetWorkerIps();
std::unique_ptr<Command> MakeKillRandomNode();
std::unique_ptr<Command> MakeKubeRayAutoscaler();
std::unique_ptr<Command> MakeList();
std::unique_ptr<Command> MakeLookAt();
std::unique_ptr<Command> MakeMigrate();
std::unique_ptr<Command> MakeMonitor();
std::unique_ptr<Command> MakeOfferings();
std::unique_ptr<Command> MakePlanCommand();
std::unique_ptr<Command> MakeRequest();
std::unique_ptr<Command> MakeDrain();
std::unique_ptr<Command> MakePause();
std::unique_ptr<Command> MakeResume();
std::unique_ptr<Command> MakeRsyncDown();
std::unique_ptr<Command> MakeRsyncUp();
std::unique_ptr<Command> MakeSandboxAddNode();
std::unique_ptr<Command> MakeSandboxCancel();
std::unique_ptr<Command> MakeSandboxInspect();
std::unique_ptr<Command> MakeSandboxMarket();
std::unique_ptr<Command> MakeSandboxPreempt();
std::unique_ptr<Command> MakeSandboxRemoveNode();
std::unique_ptr<Command> MakeSandboxServe();
std::unique_ptr<Command> MakeSandboxSubmit();
std::unique_ptr<Command> MakeSchema();
std::unique_ptr<Command> MakePrintHistory();
std::unique_ptr<Command> MakeSimulate();
std::unique_ptr<Command> MakeStartDaemon();
std::unique_ptr<Command> MakeStatus();
std::unique_ptr<Command> MakeStopDaemon();
std::unique_ptr<Command> MakeSubmit();
std::unique_ptr<Command> MakeSupervise();
std::unique_ptr<Command> MakeUp();
std::unique_ptr<Command> MakeValidate();
std::unique_ptr<Command> MakeWhy();

}  // namespace autoscaler::cli
