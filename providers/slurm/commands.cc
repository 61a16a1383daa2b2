#include "providers/slurm/commands.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "autoscaler/provider_error.h"
#include "model/status_macros.h"
#include "support/environment.h"

namespace autoscaler::slurm {
namespace {

// What SBATCH_ACCOUNT and the like choose stays in force, as for the user's own jobs.
constexpr absl::string_view kDroppedPrefixes[] = {"SLURM_",
                                                  "SLURMD_",
                                                  "SRUN_",
                                                  "SQUEUE_",
                                                  "SCANCEL_",
                                                  "SBATCH_ARRAY",
                                                  "SBATCH_WAIT=",
                                                  "SBATCH_CLUSTERS=",
                                                  "SBATCH_ERROR=",
                                                  "SBATCH_INPUT=",
                                                  "RAY_ADDRESS=",
                                                  "AUTOSCALER_NODE=",
                                                  "AUTOSCALER_HEAD_OF=",
                                                  "AUTOSCALER_SUPERVISED="};
constexpr absl::string_view kKeptPrefixes[] = {"SLURM_CONF", "SLURM_JWT=", "SLURM_SACK_"};
// Slurm sets these for each job.
constexpr const char* kVariablesOfJob[] = {"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                           "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK", "TMPDIR"};

// Parts of sbatch's messages; the first that matches counts. Any other refusal is of the options.
constexpr std::pair<absl::string_view, ErrorKind> kKindsOfRefusal[] = {
    {"(connect failure)", ErrorKind::kTransient},
    {"standby mode", ErrorKind::kTransient},
    {"Rate limit exceeded", ErrorKind::kTransient},
    {"Unable to contact", ErrorKind::kOutcomeUnknown},
    {"timed out", ErrorKind::kOutcomeUnknown},
    {"Zero Bytes", ErrorKind::kOutcomeUnknown},
    {"Unexpected m", ErrorKind::kOutcomeUnknown},
    {"send failure", ErrorKind::kOutcomeUnknown},
    {"receive failure", ErrorKind::kOutcomeUnknown},
    {"Connection ", ErrorKind::kOutcomeUnknown},
    {"temporarily", ErrorKind::kTransient},
    {"queue full", ErrorKind::kQuota},
    {"MaxSubmitJob", ErrorKind::kQuota},
    {"GrpSubmitJob", ErrorKind::kQuota},
    {"not available now", ErrorKind::kNoCapacity},
    {"inactive or drain", ErrorKind::kNoCapacity},
    {"nodes are busy", ErrorKind::kNoCapacity},
    {"permission denied", ErrorKind::kDenied},
    {"not permitted", ErrorKind::kDenied},
    {"authentication error", ErrorKind::kDenied},
};

// The last lines of stderr, as one line.
std::string Complaint(absl::string_view program, const ProcessResult& result) {
  constexpr size_t kLinesKept = 4;
  std::vector<absl::string_view> lines = absl::StrSplit(result.err, '\n', absl::SkipWhitespace());
  if (lines.empty()) return absl::StrCat(program, " ", result.Ending());
  if (lines.size() > kLinesKept) lines.erase(lines.begin(), lines.end() - kLinesKept);
  return absl::StrJoin(lines, "; ");
}

absl::StatusOr<ProcessResult> RunSlurmCommand(ProcessSpec spec, absl::Time deadline) {
  const std::string program = spec.argv.front();
  absl::StatusOr<ProcessResult> result = RunProcess(std::move(spec), deadline);
  if (absl::IsNotFound(result.status())) RETURN_IF_ERROR(CheckCommandsExist());
  RETURN_IF_ERROR(WithContext(result.status(), program));
  return result;
}

}  // namespace

ProcessSpec OutsideAnyJob(std::vector<std::string> argv) {
  ProcessSpec spec = {.argv = std::move(argv)};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const absl::string_view variable = *entry;
    const auto starts = [&](absl::string_view prefix) {
      return absl::StartsWith(variable, prefix);
    };
    if (std::ranges::any_of(kDroppedPrefixes, starts) &&
        std::ranges::none_of(kKeptPrefixes, starts)) {
      spec.env[std::string(variable.substr(0, variable.find('=')))] = std::nullopt;
    }
  }
  if (!EnvVariable("SLURM_JOB_ID").empty()) {
    for (const char* name : kVariablesOfJob) spec.env[name] = std::nullopt;
  }
  return spec;
}

absl::Status CheckCommandsExist() {
  for (const char* program : {"sbatch", "squeue", "scancel", "srun"}) {
    if (FindProgram(program)) continue;
    return ProviderError(
        ErrorKind::kInvalidConfig,
        absl::StrCat("`", program,
                     "` is not on PATH; run this on a login node of the Slurm cluster"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Job>> Squeue(absl::Time deadline) {
  // For a single user, the controller sends only that user's jobs. --all is for hidden partitions.
  ProcessSpec spec = OutsideAnyJob({"squeue", "--me", "--all", "--states=all", "--noheader",
                                    absl::StrCat("--Format=", kSqueueFormat)});
  spec.env["SLURM_TIME_FORMAT"] = "%s";
  ASSIGN_OR_RETURN(const ProcessResult result, RunSlurmCommand(std::move(spec), deadline));
  if (!result.ok()) return absl::UnavailableError(Complaint("squeue", result));
  return ParseJobs(result.out);
}

absl::StatusOr<std::string> Sbatch(std::vector<std::string> arguments, std::string script,
                                   absl::Time deadline) {
  const bool is_test = std::ranges::count(arguments, "--test-only") > 0;
  arguments.insert(arguments.begin(), {"sbatch", "--parsable"});
  ProcessSpec spec = OutsideAnyJob(std::move(arguments));
  spec.input = std::move(script);
  ASSIGN_OR_RETURN(const ProcessResult result, RunSlurmCommand(std::move(spec), deadline));
  return is_test && result.ok() ? "" : SubmittedId(result);
}

absl::StatusOr<std::string> SubmittedId(const ProcessResult& sbatch) {
  // "ID" or "ID;CLUSTER". A site's wrapper may print other lines too.
  for (const absl::string_view line : absl::StrSplit(sbatch.out, '\n')) {
    const absl::string_view id = line.substr(0, line.find(';'));
    if (!id.empty() && std::ranges::all_of(id, absl::ascii_isdigit)) return std::string(id);
  }
  if (sbatch.ok()) return absl::UnknownError("sbatch printed no job id");
  const std::string complaint = Complaint("sbatch", sbatch);
  if (sbatch.signal != 0) return absl::UnknownError(complaint);
  const auto* known = std::ranges::find_if(kKindsOfRefusal, [&](const auto& entry) {
    return absl::StrContains(complaint, entry.first);
  });
  return ProviderError(
      known == std::end(kKindsOfRefusal) ? ErrorKind::kInvalidConfig : known->second, complaint);
}

absl::Status Scancel(const std::vector<std::string>& job_ids, absl::Time deadline) {
  if (job_ids.empty()) return absl::OkStatus();
  ProcessSpec spec = OutsideAnyJob({"scancel"});
  spec.argv.insert(spec.argv.end(), job_ids.begin(), job_ids.end());
  ASSIGN_OR_RETURN(const ProcessResult result, RunSlurmCommand(std::move(spec), deadline));
  return result.ok() ? absl::OkStatus() : absl::UnavailableError(Complaint("scancel", result));
}

}  // namespace autoscaler::slurm
