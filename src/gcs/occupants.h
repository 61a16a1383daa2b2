#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/survey.h"
#include "proto/ray/work.pb.h"

namespace autoscaler::gcs {

inline constexpr char kServeNamespace[] = "serve";

// What the GCS knows of the work on some nodes, and of Serve's replicas anywhere.
struct ClusterWork {
  // Those that are alive, and those that are on their way to it.
  std::vector<::ray::rpc::ActorTableData> actors;
  // By node id: indexes into `actors`, and the placement groups that have bundles there.
  std::map<std::string, std::vector<size_t>> actors_by_node;
  std::map<std::string, std::vector<Occupant>> groups_by_node;
  // The ids of the actors that have made a placement group which may end with them.
  std::set<std::string> group_creators;
  // An actor that dies on a draining node is not charged a restart.
  bool restarts_are_free = false;

  void Add(::ray::rpc::ActorTableData actor);
  void Add(const ::ray::rpc::PlacementGroupTableData& group);
};

// "APP#DEPLOYMENT" if the actor is a Serve replica, or else empty.
std::string DeploymentOf(const ::ray::rpc::ActorTableData& actor);

absl::StatusOr<std::vector<Occupant>> OccupantsOf(const std::string& node_id,
                                                  const ::ray::rpc::GetNodeStatsReply& stats,
                                                  const ClusterWork& work);

}  // namespace autoscaler::gcs
