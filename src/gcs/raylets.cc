#include "gcs/raylets.h"

#include "gcs/connection.h"
#include "proto/ray/gcs.grpc.pb.h"

namespace autoscaler::gcs {

absl::StatusOr<std::shared_ptr<const Process>> Raylets::Find(const std::string& node_id,
                                                             bool keeps_open, absl::Time deadline) {
  for (const bool has_listed : {false, true}) {
    if (has_listed) RETURN_IF_ERROR(ListAddresses(deadline));
    const std::scoped_lock lock(mutex_);
    const auto found = addresses_.find(node_id);
    if (found == addresses_.end()) continue;
    Address& address = found->second;
    if (address.process) return address.process;
    auto process = std::make_shared<const Process>(
        gcs_.connection().Reach("raylet", address.host, address.port, node_id));
    if (keeps_open) address.process = process;
    return process;
  }
  return absl::NotFoundError("its raylet is dead");
}

void Raylets::Forget(const std::string& node_id) {
  const std::scoped_lock lock(mutex_);
  addresses_.erase(node_id);
}

absl::Status Raylets::ListAddresses(absl::Time deadline) {
  ASSIGN_OR_RETURN(
      const auto reply,
      gcs_.connection().Call(&rpc::NodeInfoGcsService::Stub::GetAllNodeInfo, {}, deadline));
  std::map<std::string, Address> addresses;
  const std::scoped_lock lock(mutex_);
  for (const rpc::GcsNodeInfo& node : reply.node_info_list()) {
    if (node.state() != 0) continue;
    addresses[node.node_id()] = {node.node_manager_address(), node.node_manager_port(),
                                 addresses_[node.node_id()].process};
  }
  addresses_ = std::move(addresses);
  return absl::OkStatus();
}

}  // namespace autoscaler::gcs
