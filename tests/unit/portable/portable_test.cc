#include "portable/portable.h"

#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/utsname.h>

#include <cstdlib>

#include "absl/time/time.h"
#include "portable/contents.h"
#include "support/files.h"
#include "support/subprocess.h"

namespace autoscaler::portable {
namespace {

using testing::HasSubstr;

class BundleTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(std::getenv("AUTOSCALER_SEALED"), nullptr); }
  void TearDown() override { unsetenv("AUTOSCALER_HEAD_PACKAGE"); }

  static std::string ThisMachine() {
    utsname system{};
    uname(&system);
    return system.machine;
  }

  static void NameRiscvPackage(const std::string& program) {
    const Elf64_Ehdr header{.e_machine = EM_RISCV};
    const Contents contents = {
        {kCommand, std::string(reinterpret_cast<const char*>(&header), sizeof header)},
        {"lib/autoscaler/autoscaler", "loader"},
        {"lib/autoscaler/program", program},
        {"lib/unrelated", "not part of it"}};
    ASSERT_TRUE(WriteContents(contents, ExpandHome("~/riscv")).ok());
    setenv("AUTOSCALER_HEAD_PACKAGE", "~/riscv", 1);
  }
};

TEST_F(BundleTest, ADamagedCopyIsMendedAndRuns) {
  const auto first = ForHead(ThisMachine() + "\n");
  ASSERT_TRUE(first.ok()) << first.status();
  ASSERT_TRUE(WriteFileAtomically(first->dir / kCommand, "damaged").ok());
  EXPECT_EQ(ForHead(ThisMachine())->id, first->id);
  const auto run =
      RunProcess({.argv = {first->dir / kCommand, "--gtest_list_tests"}}, absl::InfiniteFuture());
  ASSERT_TRUE(run.ok()) << run.status();
  EXPECT_THAT(run->out, HasSubstr("BundleTest"));
}

TEST_F(BundleTest, AnotherArchitectureNeedsAPackageOfItsOwn) {
  EXPECT_THAT(std::string(ForHead("riscv64").status().message()),
              HasSubstr("set AUTOSCALER_HEAD_PACKAGE"));
  NameRiscvPackage("one");
  const auto one = ForHead("riscv64");
  ASSERT_TRUE(one.ok()) << one.status();
  EXPECT_FALSE(std::filesystem::exists(one->dir / "lib/unrelated"));
  EXPECT_THAT(std::string(ForHead("aarch64").status().message()), HasSubstr("is for riscv64"));
  NameRiscvPackage("two");
  EXPECT_NE(ForHead("riscv64")->id, one->id);
}

TEST_F(BundleTest, AFolderThatIsNoPackageIsRefused) {
  setenv("AUTOSCALER_HEAD_PACKAGE", "~/missing", 1);
  EXPECT_THAT(std::string(ForHead(ThisMachine()).status().message()),
              HasSubstr("must name an unpacked"));
}

}  // namespace
}  // namespace autoscaler::portable
