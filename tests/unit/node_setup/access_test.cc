#include "node_setup/access.h"

#include <gtest/gtest.h>

#include "node_setup/head_files.h"
#include "node_setup/ssh_address.h"
#include "support/json.h"

namespace autoscaler::node_setup {
namespace {

TEST(SshAddress, OnlyALoneColonOrABracketBringsAPort) {
  const auto read = [](absl::string_view text) {
    const SshAddress address = ParseSshAddress(text).value();
    return address.host + " " + std::to_string(address.port);
  };
  EXPECT_EQ(read("gpu-box"), "gpu-box 0");
  EXPECT_EQ(read("10.0.0.1:2222"), "10.0.0.1 2222");
  EXPECT_EQ(read("fd00::22"), "fd00::22 0");
  EXPECT_EQ(read("[fd00::1]"), "fd00::1 0");
  EXPECT_EQ(read("[fd00::1]:22"), "fd00::1 22");
}

TEST(Endpoints, TheNodeIdStandsForTheAddressOnlyAwayFromTheHead) {
  const Value config = *ParseJson(R"({"auth": {"ssh_proxy_use_node_id": true}, "provider": {}})");
  const Instance machine = {.id = "i-0abc", .hosts = {{.internal_ip = "10.0.0.1"}}};
  EXPECT_EQ(Access{config}.EndpointOf(machine, 0).address, "i-0abc");
  EXPECT_EQ(Access{AsOnHead(config)}.EndpointOf(machine, 0).address, "10.0.0.1");
  EXPECT_FALSE(ConfigForHead(config, "")["auth"].Has("ssh_proxy_use_node_id"));
}

}  // namespace
}  // namespace autoscaler::node_setup
