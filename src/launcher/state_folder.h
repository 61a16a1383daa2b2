#pragma once

#include <set>
#include <string>

#include "launcher/cluster_file.h"

// Which state folder is whose. Two clusters may share a name and differ in provider or place, such
// as the region. The first has the folder NAME, and later ones NAME@2, NAME@3 and so on.
namespace autoscaler::launcher {

// The folder of the config's cluster, or else the first that is free. Changes nothing.
std::string FindStateFolder(const ClusterFile& file, const config::ClusterConfig& config);

// The same where the file may be broken or gone.
absl::StatusOr<ClusterPaths> FindStateFolderOfName(const ClusterFile& file,
                                                   const std::string& name);

// Whether the two have the same name, provider and place.
bool IsSameCluster(const config::ClusterConfig& one, const config::ClusterConfig& other);

// The `cluster_name`, `provider` and `path` of the cluster that has the folder. Null if none has.
Value OwnerOf(const ClusterPaths& paths);

// The folders that a cluster of this name may have had.
std::set<std::string> FoldersOfName(const std::string& name);

// The keys of the `provider` section that say where the cluster is.
Value PlaceOf(const Value& resolved);

// Marks `config.state_folder` as this cluster's, until it is released.
absl::Status ClaimStateFolder(const ClusterFile& file, const config::ClusterConfig& config);
void ReleaseStateFolder(const config::ClusterConfig& config);

}  // namespace autoscaler::launcher
