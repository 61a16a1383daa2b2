#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "autoscaler/value.h"
#include "support/subprocess.h"

namespace autoscaler::node_setup {

// When to give up.
struct Limit {
  absl::Time deadline = absl::InfiniteFuture();
  std::stop_token stop;
};

struct Endpoint {
  std::string address;
  // Names the machine behind the address. Its host key is remembered under this name, so another
  // machine may take over the address.
  std::string identity;
  // Zero leaves it to `auth.ssh_port`, and then to the user's SSH configuration.
  int port = 0;
};

// The exit status of ssh when ssh itself fails, rather than the remote command.
inline constexpr int kSshFailed = 255;

// Reaches one host through the system's ssh and rsync. All calls to the host, from this process or
// another, share one network connection.
class Connection {
 public:
  // `auth` is the cluster file's section of that name.
  Connection(const Value& auth, const std::filesystem::path& state_dir, Endpoint endpoint);

  const std::string& address() const { return endpoint_.address; }
  const std::string& identity() const { return endpoint_.identity; }

  // Has the user's shell run `command`. `options` are for ssh, and win over ours.
  absl::StatusOr<ProcessResult> Run(absl::string_view command,
                                    const std::vector<std::string>& options, ProcessSpec spec,
                                    const Limit& limit) const;

  // Runs rsync over this connection. One of its paths comes from Remote.
  absl::StatusOr<ProcessResult> Rsync(const std::vector<std::string>& arguments, ProcessSpec spec,
                                      const Limit& limit) const;
  std::string Remote(absl::string_view path) const;

  // Retries until a login works. Fails at once if the host key has changed.
  absl::Status WaitForLogin(const Limit& limit) const;

  // Makes the next call log in anew, and so see the user's new groups.
  void Reconnect(const Limit& limit) const;

  // Sends the traffic through another host.
  void JumpThrough(const Connection& gateway) { gateway_ = std::make_shared<Connection>(gateway); }

  // Why ssh failed: Unavailable if the host does not answer, Unauthenticated if it refuses our key,
  // and PermissionDenied if its own key has changed.
  absl::Status Failure(const ProcessResult& result) const;

 private:
  absl::StatusOr<std::vector<std::string>> SshCommand(std::vector<std::string> options) const;
  // Logs in once, if the host's key is not known, and keeps the key only if that login works.
  absl::StatusOr<ProcessResult> LearnHostKey(const Limit& limit) const;
  // RunProcess for a program that calls SshCommand. A failed first login is given as its result.
  absl::StatusOr<ProcessResult> RunClient(ProcessSpec spec, const Limit& limit) const;
  absl::StatusOr<std::string> ProxyCommand() const;

  Value auth_;
  Endpoint endpoint_;
  std::filesystem::path host_key_file_;
  std::shared_ptr<const Connection> gateway_;
};

// Whether the host did not answer or refused our key. A booting host may do either.
bool IsFailedLogin(const absl::Status& error);

// The folder of a cluster's remembered host keys, one file for each machine.
std::filesystem::path HostKeysDir(const std::filesystem::path& state_dir);

// An identity as the name of a file.
std::string FileNameFor(absl::string_view identity);

}  // namespace autoscaler::node_setup
