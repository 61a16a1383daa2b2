#include "conformance/conformance.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "conformance/rules.h"
#include "conformance/trial.h"

namespace autoscaler::conformance {
namespace {

const char* VerdictName(Verdict verdict) {
  if (verdict == Verdict::kSkipped) return "skipped";
  return verdict == Verdict::kPassed ? "passed" : "failed";
}

Verdict VerdictOf(const absl::Status& outcome) {
  if (absl::IsUnimplemented(outcome)) return Verdict::kSkipped;
  return outcome.ok() ? Verdict::kPassed : Verdict::kFailed;
}

}  // namespace

std::string RuleResult::ToString() const {
  return absl::StrFormat("%-8s %s%s%s", VerdictName(verdict), rule, detail.empty() ? "" : ": ",
                         detail);
}

std::vector<std::string> Report::BrokenRules() const {
  std::vector<std::string> broken;
  for (const RuleResult& result : results) {
    if (result.verdict == Verdict::kFailed) broken.push_back(result.rule);
  }
  return broken;
}

std::string Report::ToString() const {
  std::string text;
  for (const RuleResult& result : results) absl::StrAppend(&text, result.ToString(), "\n");
  return text;
}

Value Report::ToValue() const {
  Value::List rules;
  for (const RuleResult& result : results) {
    rules.emplace_back(Value::Map{{"rule", result.rule},
                                  {"verdict", VerdictName(result.verdict)},
                                  {"detail", result.detail}});
  }
  return Value::Map{
      {"ok", ok()}, {"rules", rules}, {"leaked", Value::List(leaked.begin(), leaked.end())}};
}

Report Check(const Subject& subject) {
  Report report;
  const auto record = [&](const char* rule, const absl::Status& outcome) {
    report.results.push_back({rule, VerdictOf(outcome), std::string(outcome.message())});
    subject.on_result(report.results.back());
  };
  absl::StatusOr<std::unique_ptr<Provider>> provider = subject.open(subject.cluster_name);
  record("opens",
         provider.ok() ? absl::OkStatus() : absl::InternalError(provider.status().message()));
  if (!provider.ok()) return report;

  ConformanceRun trial(subject, *std::move(provider));
  absl::Status obstacle;
  for (const Rule& rule : AllRules()) {
    if (!obstacle.ok()) {
      record(rule.name, obstacle);
      continue;
    }
    absl::Status outcome = rule.check(trial);
    const bool interrupted = subject.stop.stop_requested();
    if (interrupted) outcome = absl::CancelledError("interrupted");
    if (rule.essential && absl::IsUnimplemented(outcome) && !trial.info().read_only) {
      outcome = absl::InternalError(outcome.message());
    }
    record(rule.name, outcome);
    if (interrupted || (rule.essential && !outcome.ok())) {
      obstacle = absl::UnimplementedError(absl::StrCat("it needs ", rule.name));
    }
  }
  if (trial.launches().empty()) return report;

  const absl::StatusOr<Ids> left = trial.CleanUp();
  if (left.ok()) report.leaked.assign(left->begin(), left->end());
  record("leaves-nothing",
         report.leaked.empty()
             ? left.status()
             : absl::InternalError("still listed: " + absl::StrJoin(report.leaked, ", ")));
  return report;
}

}  // namespace autoscaler::conformance
