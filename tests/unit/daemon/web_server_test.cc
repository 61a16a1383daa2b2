#include "daemon/web/web_server.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>
#include <vector>

namespace autoscaler::daemon {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

// More than the kernel buffers for a client that does not read.
constexpr size_t kLargeBody = 6 << 20;

class WebServerTest : public testing::Test {
 protected:
  static std::unique_ptr<WebServer> Serve(int port) {
    return WebServer::Start(
               {"127.0.0.1", port},
               {{"/healthz", [] { return WebServer::Reply{.body = "ok\n"}; }},
                {"/large", [] { return WebServer::Reply{.body = std::string(kLargeBody, 'x')}; }}},
               /*checks_host=*/false)
        .value();
  }

  FileDescriptor Send(absl::string_view bytes) const {
    FileDescriptor client(socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = {.sin_family = AF_INET,
                                 .sin_port = htons(server_->address().port),
                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)),
              0);
    send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return client;
  }

  static std::string ReadAll(const FileDescriptor& client) {
    std::string reply;
    std::array<char, 1 << 16> buffer;
    for (ssize_t count = 0; (count = recv(client.get(), buffer.data(), buffer.size(), 0)) > 0;) {
      reply.append(buffer.data(), count);
    }
    return reply;
  }

  std::string Ask(absl::string_view request) const { return ReadAll(Send(request)); }

  static size_t OpenDescriptors() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  }

  const std::unique_ptr<WebServer> server_ = Serve(0);
};

TEST_F(WebServerTest, AnswersWhatClientsSend) {
  EXPECT_THAT(Ask("GET /healthz?verbose HTTP/1.1\r\nHost: a\r\n\r\n"), EndsWith("\r\n\r\nok\n"));
  EXPECT_THAT(Ask("GET /healthz HTTP/1.0\n\n"), StartsWith("HTTP/1.1 200 OK\r\n"));
  EXPECT_THAT(Ask("HEAD /healthz HTTP/1.1\r\n\r\n"),
              AllOf(HasSubstr("Content-Length: 3\r\n"), EndsWith("\r\n\r\n")));
  EXPECT_THAT(Ask("GET /other HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(Ask("POST /healthz HTTP/1.1\r\n\r\n" + std::string(100'000, 'x')),
              StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(Ask("hello\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(Ask("GET / HTTP/1.1\r\nX: " + std::string(kLongestHead, 'x')),
              StartsWith("HTTP/1.1 400"));
}

TEST_F(WebServerTest, ARequestMayComeInPieces) {
  const FileDescriptor client = Send("GET /healthz HTTP/1.1\r\n\r");
  EXPECT_THAT(Ask("GET /healthz HTTP/1.1\r\n\r\n"), EndsWith("ok\n"));
  send(client.get(), "\n", 1, MSG_NOSIGNAL);
  EXPECT_THAT(ReadAll(client), EndsWith("ok\n"));
}

TEST_F(WebServerTest, StuckClientsHoldNoOneUpAndFewDescriptors) {
  const size_t before = OpenDescriptors();
  std::vector<FileDescriptor> clients;
  for (const char* bytes : {"", "GET /healthz HTTP/1.1\r\nX: ", "GET /healthz HTTP/1.1\r\n\r\n",
                            "GET /large HTTP/1.1\r\n\r\n"}) {
    for (size_t i = 0; i < ConnectionLoop::kMostConnections + 8; ++i)
      clients.push_back(Send(bytes));
    EXPECT_THAT(Ask("GET /healthz HTTP/1.1\r\n\r\n"), EndsWith("ok\n")) << bytes;
    // One more is open while it is being accepted.
    EXPECT_LE(OpenDescriptors(), before + clients.size() + ConnectionLoop::kMostConnections + 1);
  }
}

TEST_F(WebServerTest, ALongReplyOutlastsClientsThatNeverFinishAsking) {
  const FileDescriptor reader = Send("GET /large HTTP/1.1\r\n\r\n");
  std::vector<FileDescriptor> clients(2 * ConnectionLoop::kMostConnections);
  for (FileDescriptor& client : clients) client = Send("GET");
  EXPECT_THAT(Ask("GET /healthz HTTP/1.1\r\n\r\n"), EndsWith("ok\n"));
  EXPECT_GT(ReadAll(reader).size(), kLargeBody);
}

TEST_F(WebServerTest, ATakenPortIsNotShared) {
  EXPECT_NE(Serve(server_->address().port)->address().port, server_->address().port);
}

}  // namespace
}  // namespace autoscaler::daemon
