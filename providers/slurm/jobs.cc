#include "providers/slurm/jobs.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "autoscaler/provider_error.h"
#include "support/clock.h"
#include "support/terminal_text.h"

namespace autoscaler::slurm {
namespace {

// The digit is the version of the format. A site's filter may add text before or after ours.
constexpr absl::string_view kCommentStart = "autoscaler1(";

constexpr absl::string_view kQueuedStates[] = {"PENDING",      "REQUEUED",      "REQUEUE_FED",
                                               "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"};
constexpr absl::string_view kEndedStates[] = {"CANCELLED", "COMPLETED", "COMPLETING", "PREEMPTED",
                                              "REVOKED",   "STAGE_OUT", "TIMEOUT"};
constexpr absl::string_view kFailedStates[] = {"BOOT_FAIL", "DEADLINE", "FAILED", "NODE_FAIL",
                                               "OUT_OF_MEMORY"};

// Parts of the reasons that no amount of waiting ends. "PerJob" and "PerNode" are in the limits on
// a job's size, such as QOSMaxWallDurationPerJobLimit.
constexpr absl::string_view kLastingReasons[] = {"PartitionConfig",
                                                 "PartitionTimeLimit",
                                                 "BadConstraints",
                                                 "InvalidAccount",
                                                 "InvalidQOS",
                                                 "QOSNotAllowed",
                                                 "AccountNotAllowed",
                                                 "DependencyNeverSatisfied",
                                                 "MaxMemPerLimit",
                                                 "ReservationDeleted",
                                                 "ReservationInvalid",
                                                 "PerJob",
                                                 "PerNode",
                                                 "QOSMin",
                                                 "not permitted"};

std::string PercentEncoded(absl::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const bool is_plain = absl::ascii_isalnum(letter) || absl::StrContains("-_.", letter);
    encoded += is_plain ? std::string(1, letter)
                        : absl::StrFormat("%%%02x", static_cast<unsigned char>(letter));
  }
  return encoded;
}

std::optional<std::string> PercentDecoded(absl::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at];
      continue;
    }
    const absl::string_view digits = text.substr(at + 1, 2);
    if (digits.size() < 2 || !std::ranges::all_of(digits, absl::ascii_isxdigit))
      return std::nullopt;
    decoded += absl::HexStringToBytes(digits);
    at += 2;
  }
  return decoded;
}

// `text` is what follows kCommentStart.
std::optional<Tags> TagsIn(absl::string_view text) {
  const size_t end = text.find(')');
  if (end == absl::string_view::npos) return std::nullopt;
  Tags tags;
  for (const absl::string_view entry :
       absl::StrSplit(text.substr(0, end), ',', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(entry, '=');
    const std::optional<std::string> name = PercentDecoded(parts.first);
    const std::optional<std::string> value = PercentDecoded(parts.second);
    if (!name || !value) return std::nullopt;
    tags[*name] = *value;
  }
  return tags;
}

// Unset for N/A, NONE, Unknown and the like. Slurm also gives a job without a time limit a year,
// and estimates the starts of the jobs behind it from that.
std::optional<absl::Time> TimeIn(absl::string_view text) {
  constexpr absl::Duration kAsGoodAsNever = absl::Hours(180 * 24);
  int64_t seconds = 0;
  if (!absl::SimpleAtoi(text, &seconds) || seconds <= 0) return std::nullopt;
  const absl::Time time = FromWall(absl::FromUnixSeconds(seconds));
  return time - SteadyNow() < kAsGoodAsNever ? std::optional(time) : std::nullopt;
}

// A state that we do not know may well cost hours, so it counts as allocated.
JobPhase PhaseOf(absl::string_view state) {
  if (std::ranges::count(kQueuedStates, state) > 0) return JobPhase::kQueued;
  if (std::ranges::count(kEndedStates, state) > 0) return JobPhase::kEnded;
  if (std::ranges::count(kFailedStates, state) > 0) return JobPhase::kFailed;
  return state == "SUSPENDED" ? JobPhase::kSuspended : JobPhase::kAllocated;
}

bool CanNeverRun(const Job& job) {
  // With several partitions, the reason is that of just one of them.
  return !absl::StrContains(job.partition, ',') &&
         std::ranges::any_of(kLastingReasons, [&](absl::string_view part) {
           // These reasons go on with the names of nodes or reservations.
           return absl::StrContains(job.reason, part) &&
                  !absl::StartsWith(job.reason, "ReqNodeNotAvail");
         });
}

}  // namespace

std::string CommentOf(const Tags& tags) {
  std::string comment(kCommentStart);
  for (const char* joint = ""; const auto& [name, value] : tags) {
    absl::StrAppend(&comment, std::exchange(joint, ","), PercentEncoded(name), "=",
                    PercentEncoded(value));
  }
  return comment + ")";
}

absl::StatusOr<std::vector<Job>> ParseJobs(absl::string_view text) {
  constexpr size_t kFieldsBeforeComment = 7;
  std::vector<Job> jobs;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const size_t comment = line.find(kCommentStart);
    if (comment == absl::string_view::npos) continue;
    const std::vector<std::string> fields = absl::StrSplit(line.substr(0, comment), '|');
    std::optional<Tags> tags = TagsIn(line.substr(comment + kCommentStart.size()));
    if (fields.size() <= kFieldsBeforeComment || !tags || fields[0].empty() ||
        !std::ranges::all_of(fields[0], absl::ascii_isdigit)) {
      return absl::DataLossError("cannot read this line of squeue: " + Escaped(line));
    }
    jobs.push_back({.id = fields[0],
                    .state = fields[1],
                    .phase = PhaseOf(fields[1]),
                    .start = TimeIn(fields[2]),
                    .end = TimeIn(fields[3]),
                    .preempted_at = TimeIn(fields[4]),
                    .partition = fields[5],
                    .reason = fields[6],
                    .tags = *std::move(tags)});
  }
  return jobs;
}

Instance InstanceOf(const Job& job) {
  Instance instance = {.id = job.id, .tags = job.tags};
  if (job.phase == JobPhase::kQueued && CanNeverRun(job)) {
    instance.failure = ProviderError(
        ErrorKind::kInvalidConfig,
        absl::StrCat("Slurm can never run this job in the partition ", job.partition, " (",
                     job.reason, "); change the node_config of ", instance.NodeTypeName()));
  } else if (job.phase == JobPhase::kQueued) {
    const std::string reason = job.reason == "None" ? "not yet considered" : job.reason;
    instance.queued = {absl::StrCat(reason, ", in the partition ", job.partition), job.start};
  } else if (job.phase == JobPhase::kSuspended) {
    instance.interruption = {job.start.value_or(absl::UnixEpoch()), "Slurm has suspended its job"};
  } else if (job.preempted_at) {
    // The end is now that of the grace time, but squeue shows none for a job without a time limit.
    instance.interruption = {job.end.value_or(*job.preempted_at), "Slurm preempts its job"};
  } else {
    instance.ends_at = job.end;
  }
  return instance;
}

}  // namespace autoscaler::slurm
