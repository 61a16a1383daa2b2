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

WebServer::Reply Answer(const RequestHead& request, const WebServer::Routes& routes) {
  if (request.method != "GET" && request.method != "HEAD") {
    return {.code = 405, .body = "This server is read-only.\n"};
  }
  const auto route = routes.find(request.path);
  if (route == routes.end()) return {.code = 404, .body = "There is no such page.\n"};
  try {
    return route->second();
  } catch (const std::exception&) {
    return {.code = 500, .body = "This page could not be made.\n"};
  }
}

void Configure(httplib::Server& server) {
  constexpr int kThreads = 3;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // With so few threads, no client may hold one for long.
  server.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(2);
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
  absl::StatusOr<ConnectionLoop::Listener> listener = ConnectionLoop::Listen(address);
  if (!listener.ok()) listener = ConnectionLoop::Listen({address.host, 0});
  if (!listener.ok()) return listener.status();
  address.port = listener->port;
  auto answer = [routes = std::move(routes), checks_host,
                 host = address.host](absl::string_view head) {
    const std::optional<RequestHead> request = ParseRequestHead(head);
    if (!request) {
      return FormatReply({.code = 400, .body = "This is no HTTP/1 request, or too long a one.\n"},
                         /*with_body=*/true);
    }
    return FormatReply(checks_host && !IsOwnHost(request->host, host)
                           ? Reply{.code = 403, .body = "Use this machine's own address.\n"}
                           : Answer(*request, routes),
                       /*with_body=*/request->method != "HEAD");
  };
  return std::unique_ptr<WebServer>(
      new WebServer(std::make_unique<ConnectionLoop>(*std::move(listener), std::move(answer)),
                    std::move(address)));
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
  return std::unique_ptr<WebServer>(new WebServer(std::move(server)));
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

WebServer::WebServer(std::unique_ptr<ConnectionLoop> loop, ListenAddress address)
    : loop_(std::move(loop)), address_(std::move(address)) {}

WebServer::WebServer(std::unique_ptr<httplib::Server> server)
    : server_(std::move(server)), listener_([this] {
        server_->listen_after_bind();
        has_ended_ = true;
      }) {}

WebServer::~WebServer() {
  if (!server_) return;
  // The library ignores a stop that comes before it has begun to listen.
  while (!server_->is_running() && !has_ended_) absl::SleepFor(absl::Milliseconds(1));
  server_->stop();
}

}  // namespace autoscaler::daemon
