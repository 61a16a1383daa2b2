#include <gmock/gmock.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include "absl/time/clock.h"
#include "gcs/client.h"
#include "proto/ray/gcs.grpc.pb.h"

namespace autoscaler::gcs {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A GCS as newer Rays document it: without auth, it refuses a call that has a token.
class GcsToken : public ::testing::Test, public ::ray::rpc::NodeInfoGcsService::Service {
 protected:
  GcsToken() {
    setenv("RAY_AUTH_TOKEN", "ours", 1);
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterService(this)
                  .BuildAndStart();
    client_ = Client::Create("127.0.0.1:" + std::to_string(port)).value();
  }
  ~GcsToken() override {
    for (const char* name : {"RAY_AUTH_MODE", "RAY_AUTH_TOKEN"}) unsetenv(name);
  }

  grpc::Status GetClusterId(grpc::ServerContext* context, const ::ray::rpc::GetClusterIdRequest*,
                            ::ray::rpc::GetClusterIdReply* reply) override {
    const std::scoped_lock lock(mutex_);
    const auto header = context->client_metadata().find("authorization");
    const bool has_token = header != context->client_metadata().end();
    seen_.push_back(has_token ? std::string(header->second.begin(), header->second.end()) : "");
    reply->set_cluster_id("id");
    return seen_.back() == wanted_ ? grpc::Status::OK
                                   : grpc::Status(grpc::UNAUTHENTICATED, "InvalidAuthToken");
  }

  void Want(const std::string& header) {
    const std::scoped_lock lock(mutex_);
    wanted_ = header;
  }
  std::vector<std::string> TakeSeen() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(seen_, {});
  }
  // The token, or the error.
  std::string InUse() {
    const auto token = client_->TokenInUse(absl::Now() + absl::Minutes(1));
    return token.value_or(std::string(token.status().message()));
  }

 private:
  std::mutex mutex_;
  std::string wanted_;
  std::vector<std::string> seen_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Client> client_;
};

TEST_F(GcsToken, IsNeverSentUnasked) {
  EXPECT_EQ(InUse(), "");
  EXPECT_THAT(TakeSeen(), ElementsAre(""));
}

TEST_F(GcsToken, IsSentOnceAskedForAndUntilTheGcsIsReplaced) {
  Want("Bearer ours");
  EXPECT_EQ(InUse(), "ours");
  EXPECT_THAT(TakeSeen(), ElementsAre("", "Bearer ours"));
  Want("");
  EXPECT_EQ(InUse(), "");
  EXPECT_THAT(TakeSeen(), ElementsAre(""));
}

TEST_F(GcsToken, IsWithheldWhereAuthIsDisabled) {
  setenv("RAY_AUTH_MODE", "disabled", 1);
  Want("Bearer ours");
  EXPECT_THAT(InUse(), HasSubstr("wants a valid token"));
  EXPECT_THAT(TakeSeen(), ::testing::Each(""));
}

TEST_F(GcsToken, ThatIsMissingIsNamed) {
  unsetenv("RAY_AUTH_TOKEN");
  Want("Bearer ours");
  EXPECT_THAT(InUse(), HasSubstr("GCS asks for a token; set RAY_AUTH_TOKEN"));
}

}  // namespace
}  // namespace autoscaler::gcs
