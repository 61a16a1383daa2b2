#include "node_setup/logins.h"

#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"

namespace autoscaler::node_setup {
namespace {

// The test hosts log in as root, for whom sshd has no second process.
std::string LoginAmong(absl::string_view processes) {
  return FindLogin(absl::StrCat("1 0 900 /sbin/init\n"
                                "2 1 900 sshd: /usr/sbin/sshd -D [listener] 0 of 10-100 startups\n"
                                "3 2 60 sshd: ubuntu [priv]\n",
                                processes, "alive /proc/4\nalive /proc/5\n"))
      .value_or("error");
}

TEST(Logins, AreToldFromIdleConnectionsAndOurOwnScripts) {
  EXPECT_EQ(LoginAmong("4 3 60 sshd: ubuntu@pts/0\n5 4 60 -bash\n"), "an SSH session");
  EXPECT_EQ(LoginAmong("4 3 60 sshd-session: ubuntu\n"), "an SSH tunnel");
  EXPECT_EQ(LoginAmong("4 3 60 sshd: ubuntu@notty\n"), "");
  EXPECT_EQ(LoginAmong("4 3 60 sshd: unknown [net]\n"), "");
  EXPECT_EQ(LoginAmong("4 3 60 sshd: ubuntu@notty\n5 4 1 bash\nours /proc/5/cmdline\n"), "");
}

TEST(Logins, IncludeACommandInScreenButNoIdleShell) {
  EXPECT_EQ(LoginAmong("4 1 60 SCREEN\n5 4 60 /usr/bin/python3\n"), "a command in screen");
  EXPECT_EQ(LoginAmong("4 1 60 SCREEN\n5 4 60 /bin/bash\n"), "");
}

TEST(Logins, AreUnknownWhereProcessesAreHidden) {
  EXPECT_FALSE(FindLogin("5 4 1 bash\n").ok());
  EXPECT_FALSE(FindLogin("").ok());
}

}  // namespace
}  // namespace autoscaler::node_setup
