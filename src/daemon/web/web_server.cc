#include "daemon/web/web_server.h"

#include <fcntl.h>
#include <httplib.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "support/file_descriptor.h"
#include "support/files.h"

namespace autoscaler::daemon {
namespace {

constexpr char kSocketName[] = "daemon.sock";

WebServer::Reply Answer(const httplib::Request& request, const WebServer::Routes& routes) {
  if (request.method != "GET" && request.method != "HEAD") {
    return {.code = 405, .body = "This server is read-only.\n"};
  }
  const auto route = routes.find(request.path);
  return route == routes.end() ? WebServer::Reply{.code = 404, .body = "There is no such page.\n"}
                               : route->second();
}

void Configure(httplib::Server& server) {
  constexpr int kThreads = 3;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // With so few threads, no client may hold one for long.
  server.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(2);
  // The library's default would let two daemons share a port, each getting half of the requests.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
}

// A Unix socket's path is limited to about 100 bytes, so reach the folder through /proc/self/fd.
struct SocketPath {
  explicit SocketPath(const std::filesystem::path& folder)
      : open_folder(open(folder.c_str(), O_PATH | O_CLOEXEC)) {}

  const FileDescriptor open_folder;
  const std::string path = absl::StrCat("/proc/self/fd/", open_folder.get(), "/", kSocketName);
};

}  // namespace

absl::StatusOr<std::unique_ptr<WebServer>> WebServer::Start(ListenAddress address, Routes routes,
                                                            bool checks_host) {
  auto server = std::make_unique<httplib::Server>();
  Configure(*server);
  server->set_pre_routing_handler(
      [routes = std::move(routes), checks_host, host = address.host](
          const httplib::Request& request, httplib::Response& response) {
        const Reply reply = checks_host && !IsOwnHost(request.get_header_value("Host"), host)
                                ? Reply{.code = 403, .body = "Use this machine's own address.\n"}
                                : Answer(request, routes);
        response.status = reply.code;
        response.set_content(reply.body, reply.content_type);
        if (reply.content_type.starts_with("text/html")) response.set_header("Refresh", "5");
        return httplib::Server::HandlerResponse::Handled;
      });
  if (address.port == 0 || !server->bind_to_port(address.host, address.port)) {
    address.port = server->bind_to_any_port(address.host);
  }
  if (address.port < 0) {
    return absl::FailedPreconditionError(absl::StrCat("cannot listen on ", address.host));
  }
  return std::unique_ptr<WebServer>(new WebServer(std::move(server), std::move(address)));
}

absl::StatusOr<std::unique_ptr<WebServer>> WebServer::StartPrivate(
    const std::filesystem::path& folder, std::function<Reply(const std::string& body)> answer) {
  auto server = std::make_unique<httplib::Server>();
  Configure(*server);
  server->Post("/", [answer = std::move(answer)](const httplib::Request& request,
                                                 httplib::Response& response) {
    const Reply reply = answer(request.body);
    response.status = reply.code;
    response.set_content(reply.body, reply.content_type);
  });
  const SocketPath socket(folder);
  unlink(socket.path.c_str());
  if (!server->set_address_family(AF_UNIX).bind_to_port(socket.path, /*port=*/1))
    return FileError("listen in", folder);
  return std::unique_ptr<WebServer>(new WebServer(std::move(server), {}));
}

absl::StatusOr<WebServer::Reply> WebServer::AskPrivate(const std::filesystem::path& folder,
                                                       const std::string& body,
                                                       absl::Duration timeout) {
  const SocketPath socket(folder);
  httplib::Client client(socket.path, /*port=*/1);
  client.set_address_family(AF_UNIX);
  client.set_read_timeout(absl::ToChronoSeconds(timeout));
  const httplib::Result result = client.Post("/", body, "application/json");
  if (!result && result.error() == httplib::Error::Read) {
    return absl::DeadlineExceededError(
        "the daemon runs, but does not answer; `autoscaler monitor` shows its log");
  }
  if (!result) return absl::UnavailableError("no daemon listens");
  return Reply{.code = result->status, .body = result->body};
}

WebServer::WebServer(std::unique_ptr<httplib::Server> server, ListenAddress address)
    : server_(std::move(server)), address_(std::move(address)), listener_([this] {
        server_->listen_after_bind();
        has_ended_ = true;
      }) {}

WebServer::~WebServer() {
  // The library ignores a stop that comes before it has begun to listen.
  while (!server_->is_running() && !has_ended_) absl::SleepFor(absl::Milliseconds(1));
  server_->stop();
}

}  // namespace autoscaler::daemon
