#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/web/listen_address.h"
#include "support/file_descriptor.h"

namespace autoscaler::daemon {

// Serves one request on each TCP connection, from one thread that never waits for a client. It
// keeps few connections open: a new one displaces an old one, so idle and slow clients can neither
// lock others out nor use up the process's descriptors.
class ConnectionLoop {
 public:
  static constexpr size_t kMostConnections = 32;

  // Gives the bytes to send for a request's head, which is cut short if it is very long.
  using Answer = std::function<std::string(absl::string_view head)>;

  struct Listener {
    FileDescriptor socket;
    int port = 0;
  };
  // Port 0 takes a free one.
  static absl::StatusOr<Listener> Listen(const ListenAddress& address);

  ConnectionLoop(Listener listener, Answer answer);
  ~ConnectionLoop();

 private:
  // In the order in which connections are displaced.
  enum class Stage { kClosing, kReading, kWriting };

  struct Connection {
    FileDescriptor socket;
    std::chrono::steady_clock::time_point deadline;
    Stage stage = Stage::kReading;
    // The request while it is read, then the reply.
    std::string bytes;
    size_t sent = 0;
  };

  void Run(const std::stop_token& stop);
  // False if the process has no descriptor to spare.
  bool Accept();
  // Does all that needs no waiting. False once the connection is to be closed.
  bool Advance(Connection& connection) const;

  const FileDescriptor listener_;
  const Answer answer_;
  const size_t capacity_;
  // Oldest first.
  std::vector<Connection> connections_;
  std::jthread thread_;
};

}  // namespace autoscaler::daemon
