// The lines are as Slurm 22.05 prints them. The fields, states, reasons and messages were checked
// against the manual pages and the source of Slurm 26.11's development branch.

#include "autoscaler/provider_error.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "providers/slurm/commands.h"
#include "providers/slurm/job_cache.h"
#include "providers/slurm/jobs.h"
#include "support/clock.h"

namespace autoscaler::slurm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Job ParseOne(const std::string& fields) {
  return ParseJobs(fields + "|autoscaler1(ray-user-node-type=cpu)|\n").value().at(0);
}

Instance Pending(const std::string& reason, const std::string& partition = "p") {
  return InstanceOf(ParseOne("7|PENDING|N/A|N/A|N/A|" + partition + "|" + reason));
}

absl::Time Unix(int64_t seconds) { return FromWall(absl::FromUnixSeconds(seconds)); }

TEST(Squeue, AnyTagSurvivesTheComment) {
  const Tags tags = {{"a|b", "x,y=z) \n%41'\"$(id)"}, {"empty", ""}, {"é", "autoscaler1("}};
  const auto jobs = ParseJobs("1|RUNNING|1|2|N/A|p|None|site:" + CommentOf(tags) + ";more|\n");
  ASSERT_TRUE(jobs.ok());
  EXPECT_EQ(jobs->at(0).tags, tags);
}

TEST(Squeue, PassesOverTheUsersOtherJobs) {
  const auto jobs = ParseJobs(
      "3|RUNNING|10|20|N/A|p|None|(null)|\n"
      "4|RUNNING|10|20|N/A|p|None|two\nlines|\n"
      "5|RUNNING|10|20|N/A|p|None|autoscaler1()|\n");
  EXPECT_THAT(jobs.value(), ElementsAre(::testing::Field(&Job::id, "5")));
}

TEST(Squeue, ALineOfOursThatCannotBeReadFailsTheListing) {
  for (const char* line :
       {"5|RUNNING|autoscaler1()|", "--all|RUNNING|1|2|N/A|p|None|autoscaler1()|",
        "5|RUNNING|1|2|N/A|p|None|autoscaler1(a=%4)|",
        "5|RUNNING|1|2|N/A|p|None|autoscaler1(a=cut"}) {
    EXPECT_FALSE(ParseJobs(line).ok()) << line;
  }
}

TEST(Squeue, AQueuedJobHasAReasonAndAnEstimateButNoEnd) {
  const Instance job = InstanceOf(ParseOne("7|PENDING|1700000000|1700003600|N/A|gpu|Priority"));
  EXPECT_EQ(job.queued, (Queued{"Priority, in the partition gpu", Unix(1700000000)}));
  EXPECT_FALSE(job.ends_at);
  EXPECT_FALSE(Pending("Resources").queued->expected_start);
}

TEST(Squeue, TellsReasonsThatPassFromThoseThatLast) {
  constexpr char kNoNodesUp[] =
      "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions";
  for (const char* reason : {"None", "Resources", "QOSMaxJobsPerUserLimit", "AssocGrpCpuLimit",
                             "PartitionDown", "PartitionNodeLimit", "JobHeldUser",
                             "ReqNodeNotAvail, UnavailableNodes:PerNode[1-2]", kNoNodesUp}) {
    EXPECT_TRUE(Pending(reason).queued) << reason;
  }
  for (const char* reason :
       {"PartitionConfig", "PartitionTimeLimit", "BadConstraints", "QOSMaxWallDurationPerJobLimit",
        "AssocMaxMemPerNode", "QOSMinGRES", "Job's account not permitted to use this partition"}) {
    EXPECT_EQ(KindOf(Pending(reason).failure), ErrorKind::kInvalidConfig) << reason;
    EXPECT_THAT(std::string(Pending(reason).failure.message()), HasSubstr(reason));
  }
  EXPECT_TRUE(Pending("PartitionTimeLimit", "short,long").queued);
}

TEST(Squeue, TheEndIsATimeLimitOrAfterAPreemptionTheEndOfTheGrace) {
  EXPECT_EQ(InstanceOf(ParseOne("7|RUNNING|100|700|N/A|p|None")).ends_at, Unix(700));
  EXPECT_FALSE(InstanceOf(ParseOne("7|RUNNING|100|NONE|N/A|p|None")).ends_at);
  const std::string next_year = std::to_string(absl::ToUnixSeconds(WallNow() + absl::Hours(8760)));
  EXPECT_FALSE(InstanceOf(ParseOne("7|RUNNING|100|" + next_year + "|N/A|p|None")).ends_at);
  const Instance preempted = InstanceOf(ParseOne("7|RUNNING|100|260|200|p|None"));
  EXPECT_EQ(preempted.interruption->at, Unix(260));
  EXPECT_FALSE(preempted.ends_at);
  EXPECT_EQ(InstanceOf(ParseOne("7|RUNNING|100|NONE|200|p|None")).interruption->at, Unix(200));
  EXPECT_TRUE(InstanceOf(ParseOne("7|SUSPENDED|100|700|N/A|p|None")).interruption);
}

TEST(Squeue, AStateThatIsNotKnownToBeOverStaysListed) {
  const auto phase = [](const std::string& state) {
    return ParseOne("7|" + state + "|1|2|N/A|p|None").phase;
  };
  EXPECT_EQ(phase("CONFIGURING"), JobPhase::kAllocated);
  EXPECT_EQ(phase("SOMETHING_NEW"), JobPhase::kAllocated);
  EXPECT_EQ(phase("COMPLETING"), JobPhase::kEnded);
  EXPECT_EQ(phase("OUT_OF_MEMORY"), JobPhase::kFailed);
}

TEST(Sbatch, GivesTheId) {
  EXPECT_EQ(SubmittedId({.out = "42\n"}).value(), "42");
  EXPECT_EQ(SubmittedId({.out = "Charged to project 7\n42;alpha\n"}).value(), "42");
  EXPECT_EQ(KindOf(SubmittedId({.out = "done\n"}).status()), ErrorKind::kOutcomeUnknown);
  EXPECT_EQ(KindOf(SubmittedId({.exit_code = 137, .signal = 9}).status()),
            ErrorKind::kOutcomeUnknown);
}

TEST(Sbatch, AnErrorSaysWhetherAJobMayExist) {
  using enum ErrorKind;
  for (const auto& [message, kind] : std::map<std::string, ErrorKind>{
           {"Unable to contact slurm controller (connect failure)", kTransient},
           {"Unable to contact slurm controller (receive failure)", kOutcomeUnknown},
           {"Socket timed out on send/recv operation", kOutcomeUnknown},
           {"Zero Bytes were transmitted or received", kOutcomeUnknown},
           {"Rate limit exceeded, please retry later", kTransient},
           {"Invalid partition name specified", kInvalidConfig},
           {"Requested node configuration is not available", kInvalidConfig},
           {"Required partition not available (inactive or drain)", kNoCapacity},
           {"User's group not permitted to use this partition", kDenied}}) {
    const absl::Status error =
        SubmittedId({.exit_code = 1,
                     .err = "sbatch: error: Batch job submission failed: " + message + "\n"})
            .status();
    EXPECT_EQ(KindOf(error), kind) << message;
    EXPECT_THAT(std::string(error.message()), HasSubstr(message));
  }
  const ProcessResult over_limit = {
      .exit_code = 1,
      .err =
          "sbatch: error: QOSMaxSubmitJobPerUserLimit\nsbatch: error: Batch job submission failed: "
          "Job violates accounting/QOS policy (job submit limit, user's size and/or time "
          "limits)\n"};
  EXPECT_EQ(KindOf(SubmittedId(over_limit).status()), kQuota);
}

TEST(Polling, SlowsDownToTheIntervalAndAlsoWhenItFails) {
  for (const JobCache::Jobs& answer :
       {JobCache::Jobs(std::vector<Job>()), JobCache::Jobs(absl::UnavailableError("away"))}) {
    int second = 0;
    std::vector<int> asked;
    JobCache cache(
        absl::Seconds(30),
        [&](absl::Time) {
          asked.push_back(second);
          return answer;
        },
        [&] { return absl::FromUnixSeconds(second); });
    for (; second < 110; ++second) {
      if (second == 100) cache.NoteChange();
      EXPECT_EQ(cache.Get(absl::InfiniteFuture()).ok(), answer.ok());
    }
    EXPECT_THAT(asked, ElementsAre(0, 2, 6, 14, 30, 60, 90, 100, 102, 106));
  }
}

}  // namespace
}  // namespace autoscaler::slurm
