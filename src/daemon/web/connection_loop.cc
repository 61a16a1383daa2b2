#include "daemon/web/connection_loop.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/web/http_message.h"

namespace autoscaler::daemon {
namespace {

constexpr std::chrono::seconds kLongestConnection(60);

void SetSocketOption(const FileDescriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof(value));
}

// A sixteenth of the process's descriptors at most.
size_t ConnectionCapacity() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<size_t>(files.rlim_cur / 16, 2, ConnectionLoop::kMostConnections);
}

bool MustWait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

absl::StatusOr<ConnectionLoop::Listener> ConnectionLoop::Listen(const ListenAddress& address) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const absl::Status failure =
      absl::FailedPreconditionError(absl::StrCat("cannot listen on ", address.host));
  if (getaddrinfo(address.host.c_str(), absl::StrCat(address.port).c_str(), &hints, &found) != 0) {
    return failure;
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    FileDescriptor listener(socket(each->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    SetSocketOption(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    if (each->ai_family == AF_INET6) SetSocketOption(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    // The kernel holds a connection back until its first bytes come. A request in one packet is
    // then answered as it is accepted, before any other client can displace it.
    SetSocketOption(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, /*value=*/5);
    // The port is at the same place in an IPv4 address.
    sockaddr_in6 bound{};
    socklen_t size = sizeof(bound);
    if (bind(listener.get(), each->ai_addr, each->ai_addrlen) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0 &&
        getsockname(listener.get(), reinterpret_cast<sockaddr*>(&bound), &size) == 0) {
      return Listener{std::move(listener), ntohs(bound.sin6_port)};
    }
  }
  return failure;
}

ConnectionLoop::ConnectionLoop(Listener listener, Answer answer)
    : listener_(std::move(listener.socket)),
      answer_(std::move(answer)),
      capacity_(ConnectionCapacity()),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

ConnectionLoop::~ConnectionLoop() {
  thread_.request_stop();
  // Ends the thread's poll.
  shutdown(listener_.get(), SHUT_RDWR);
}

void ConnectionLoop::Run(const std::stop_token& stop) {
  constexpr int kTickMs = 1000;
  std::vector<pollfd> watched;
  while (!stop.stop_requested()) {
    watched.clear();
    for (const Connection& connection : connections_) {
      watched.push_back({.fd = connection.socket.get(), .events = POLLIN});
      if (connection.stage == Stage::kWriting) watched.back().events = POLLOUT;
    }
    watched.push_back({.fd = listener_.get(), .events = POLLIN});
    poll(watched.data(), watched.size(), kTickMs);
    const auto now = std::chrono::steady_clock::now();
    for (size_t i = 0; i < connections_.size(); ++i) {
      Connection& connection = connections_[i];
      if (now > connection.deadline || (watched[i].revents != 0 && !Advance(connection))) {
        connection.socket.Close();
      }
    }
    std::erase_if(connections_, [](const Connection& each) { return !each.socket.IsOpen(); });
    if (watched.back().revents == 0 || Accept()) continue;
    // The listener stays readable, so the loop would spin.
    if (connections_.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    connections_.clear();
  }
}

bool ConnectionLoop::Accept() {
  FileDescriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket.IsOpen()) {
    return errno != EMFILE && errno != ENFILE && errno != ENOBUFS && errno != ENOMEM;
  }
  Connection connection{std::move(socket), std::chrono::steady_clock::now() + kLongestConnection};
  if (!Advance(connection)) return true;
  if (connections_.size() >= capacity_) {
    connections_.erase(std::ranges::min_element(connections_, {}, &Connection::stage));
  }
  connections_.push_back(std::move(connection));
  return true;
}

bool ConnectionLoop::Advance(Connection& connection) const {
  const int socket = connection.socket.get();
  std::string& bytes = connection.bytes;
  if (connection.stage != Stage::kWriting) {
    std::array<char, 1 << 14> buffer;
    const ssize_t count = recv(socket, buffer.data(), buffer.size(), 0);
    if (count <= 0) return count < 0 && MustWait();
    if (connection.stage == Stage::kClosing) return true;
    bytes.append(buffer.data(), count);
    if (!HasWholeHead(bytes, count) && bytes.size() < kLongestHead) return true;
    bytes = answer_(bytes);
    connection.stage = Stage::kWriting;
  }
  while (connection.sent < bytes.size()) {
    const ssize_t count =
        send(socket, bytes.data() + connection.sent, bytes.size() - connection.sent, MSG_NOSIGNAL);
    if (count < 0) return MustWait();
    connection.sent += count;
  }
  // Closing with a request's body unread would reset the connection, and could lose the reply.
  shutdown(socket, SHUT_WR);
  std::string().swap(bytes);
  connection.stage = Stage::kClosing;
  return true;
}

}  // namespace autoscaler::daemon
