#pragma once

#include <string>

#include "autoscaler/provider.h"
#include "config/node_shell.h"
#include "providers/slurm/job_folder.h"

// The shell text that runs on the nodes.
namespace autoscaler::slurm {

// "ray-CLUSTER-head" and "ray-CLUSTER-worker-HEAD". By that name a head cancels its own workers.
std::string HeadJobName(const std::string& cluster_name);
std::string WorkerJobName(const std::string& cluster_name, const std::string& head_id);

// node.sh with the settings of one launch. `head` is null for a head.
std::string NodeScript(const ProviderContext& context, const JobFolder& folder,
                       const LaunchRequest& request, const Instance* head);

// A bash script that runs the command, if it is started on the node.
std::string CommandScript(const JobFolder& folder, const Instance& node, const RunningRay& ray,
                          const config::NodeCommand& command);

// Whether this process was started on the cluster's head, by one of those scripts.
bool IsStartedOnHead(const JobFolder& folder);

}  // namespace autoscaler::slurm
