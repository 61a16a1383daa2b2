#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "launcher/cluster_file.h"
#include "launcher/known_clusters.h"
#include "launcher/session.h"
#include "launcher/transfer.h"
#include "model/status_macros.h"

namespace autoscaler::cli {

// CONFIG: a file, or the name of a cluster that was started from this machine.
inline Argument ConfigArgument(launcher::ClusterFile& file, launcher::IfInvalid if_invalid) {
  return {.names = "CONFIG",
          .target = &file.path,
          .help = "The cluster file, or a name that `autoscaler list` shows",
          .required = true,
          .resolve = [&file, if_invalid] {
            RETURN_IF_ERROR(launcher::ResolveClusterName(file, if_invalid));
            return launcher::CheckIsNoUnknownName(file.path);
          }};
}

// CONFIG and -n, which every command that works on a cluster takes, followed by its own arguments.
inline std::vector<Argument> WithClusterFile(launcher::ClusterFile& file,
                                             std::vector<Argument> own) {
  own.insert(own.begin(), {ConfigArgument(file, launcher::IfInvalid::kUseCopy),
                           {"-n,--cluster-name", &file.overrides.cluster_name,
                            "Use this name, not the file's"}});
  return own;
}

// The same, followed by the limits that the daemon may be given in place of the file's.
inline std::vector<Argument> WithFileAndLimits(launcher::ClusterFile& file,
                                               std::vector<Argument> own) {
  own.insert(own.end(),
             {{"--min-workers", &file.overrides.min_workers, "Use this minimum, not the file's"},
              {"--max-workers", &file.overrides.max_workers, "Use this maximum, not the file's"}});
  own = WithClusterFile(file, std::move(own));
  // These commands apply the file, so an edit with errors must not go unnoticed.
  own.front() = ConfigArgument(file, launcher::IfInvalid::kUseFile);
  return own;
}

inline Argument CatalogArgument(std::optional<std::string>& path) {
  return {"--catalog", &path, "Take sizes and prices from this table, not from the provider"};
}

// `own`, followed by flags of Ray's commands that existing scripts pass and that have nothing to do
// here: output has one style, and no config is cached.
inline std::vector<Argument> WithRayFlags(std::vector<Argument> own) {
  constexpr char kHelp[] = "Accepted as in Ray; has no effect";
  static std::string unused_text;
  static bool unused_flag = false;
  own.insert(own.end(), {{"--log-style", &unused_text, kHelp, false, {"auto", "record", "pretty"}},
                         {"--log-color", &unused_text, kHelp, false, {"auto", "false", "true"}},
                         {"-v,--verbose", &unused_flag, kHelp},
                         {"--no-config-cache", &unused_flag, kHelp}});
  return own;
}

// The arguments of `exec`, `attach` and `submit`.
inline std::vector<Argument> WithSession(launcher::Session& session, std::vector<Argument> own) {
  own.insert(own.end(), {{"--start", &session.start, "Start the cluster if needed"},
                         {"--screen", &session.screen, "Use screen on the head"},
                         {"--tmux", &session.tmux, "Use tmux on the head"},
                         {"-p,--port-forward", &session.ports,
                          "Forward this PORT, or LOCAL:REMOTE; may be repeated"}});
  return WithRayFlags(WithClusterFile(session.file, std::move(own)));
}

// WithSession, plus the arguments of `exec` and `submit`.
inline std::vector<Argument> WithJob(launcher::Session& session, std::vector<Argument> own) {
  own.insert(own.end(),
             {{"--stop", &session.stop, "Take the whole cluster down afterwards"},
              {"--disable-usage-stats", &session.disable_usage_stats, "With --start, as in `up`"}});
  return WithSession(session, std::move(own));
}

// The arguments of `rsync-up` and `rsync-down`.
inline std::vector<Argument> WithTransfer(launcher::FileTransfer& transfer,
                                          std::vector<Argument> own) {
  own.insert(own.begin(),
             {{"SOURCE", &transfer.source, "As for rsync (default: every file mount)"},
              {"TARGET", &transfer.target, "As for rsync"},
              {"--node-ip", &transfer.node_ip, "Copy to or from this node, not the head"}});
  return WithRayFlags(WithClusterFile(transfer.file, std::move(own)));
}

}  // namespace autoscaler::cli
