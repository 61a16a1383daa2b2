#include "ledger/ledger_file.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "ledger/sqlite.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json_codec.h"

namespace autoscaler::ledger {
namespace {

constexpr int kLedgerVersion = 1;

// After `run`, the columns are those of LedgerFormat, in its order.
constexpr char kSchema[] = R"sql(
CREATE TABLE runs (run TEXT, place TEXT, file TEXT, began_at REAL, billed_to REAL, ended_at REAL,
  watched_hours REAL, guessed_ends INTEGER);
CREATE TABLE machines (run TEXT, instance_id TEXT, request_id TEXT, node_type TEXT,
  instance_type TEXT, zone TEXT, market TEXT, price_per_hour REAL, began_at REAL, ended_at REAL);
CREATE TABLE charges (run TEXT, day TEXT, node_type TEXT, instance_type TEXT, market TEXT, use TEXT,
  dollars REAL, hours REAL, unpriced_hours REAL, ideal REAL);
CREATE TABLE jobs (run TEXT, session TEXT, job TEXT, runs TEXT, first_seen_at REAL,
  last_seen_at REAL, dollars REAL, hours REAL, unpriced_hours REAL);
CREATE TABLE samples (run TEXT, at REAL, running REAL, pending REAL, demand REAL, unplaced REAL,
  price_per_hour REAL);
CREATE TABLE events (run TEXT, at REAL, event TEXT, node_type TEXT, offering TEXT, instance_id TEXT,
  count INTEGER, message TEXT);
CREATE TABLE failures (run TEXT, at REAL, event TEXT, node_type TEXT, offering TEXT,
  instance_id TEXT, count INTEGER, message TEXT);
)sql";

// $0 to $2 are the limits of run.h. The newest run is within them by itself, and is left alone.
constexpr char kPrune[] = R"sql(
CREATE TEMP VIEW earlier AS SELECT run, began_at FROM runs
  ORDER BY ended_at IS NULL DESC, began_at DESC LIMIT -1 OFFSET 1;
DELETE FROM runs WHERE run IN (SELECT run FROM (
  SELECT run, SUM(COALESCE(size, 1)) OVER (ORDER BY began_at DESC) AS kept
  FROM earlier LEFT JOIN (SELECT run, COUNT(*) AS size FROM charges GROUP BY run) USING (run))
  WHERE kept > $0);
DELETE FROM charges WHERE run NOT IN (SELECT run FROM runs);
DELETE FROM machines WHERE run NOT IN (SELECT run FROM runs) OR rowid IN (
  SELECT rowid FROM machines WHERE run IN (SELECT run FROM earlier)
  ORDER BY ended_at IS NULL DESC, ended_at DESC LIMIT -1 OFFSET $1);
DELETE FROM jobs WHERE run NOT IN (SELECT run FROM runs) OR rowid IN (
  SELECT rowid FROM jobs WHERE run IN (SELECT run FROM earlier)
  ORDER BY dollars DESC, hours DESC LIMIT -1 OFFSET $2);
CREATE TEMP VIEW resumable AS SELECT run FROM runs WHERE ended_at IS NULL AND place = ''
  ORDER BY began_at DESC LIMIT 1;
DELETE FROM samples WHERE run NOT IN resumable;
DELETE FROM events WHERE run NOT IN resumable;
DELETE FROM failures WHERE run NOT IN resumable;
)sql";

struct LedgerFormat {
  static Value Encode(double number) { return number; }
  static void Decode(const Value& value, double& number) { number = value.AsDouble(); }
  static Value Encode(absl::Time time) {
    return static_cast<double>(absl::ToUnixMillis(ToWall(time))) / 1000;
  }
  static void Decode(const Value& value, absl::Time& time) {
    time = FromWall(absl::FromUnixMillis(std::llround(value.AsDouble() * 1000)));
  }

  static void Fields(Spend& spend, auto field) {
    field("dollars", spend.dollars);
    field("hours", spend.hours);
    field("unpriced_hours", spend.unpriced_hours);
  }
  // Its lists are tables of their own.
  static void Fields(Run& run, auto field) {
    field("place", run.place);
    field("file", run.file);
    field("began_at", run.began_at);
    field("billed_to", run.billed_to);
    field("ended_at", run.ended_at);
    field("watched_hours", run.watched_hours);
    field("guessed_ends", run.guessed_ends);
  }
  static void Fields(Machine& machine, auto field) {
    field("instance_id", machine.instance_id);
    field("request_id", machine.request_id);
    field("node_type", machine.node_type);
    field("instance_type", machine.instance_type);
    field("zone", machine.zone);
    field("market", machine.market);
    field("price_per_hour", machine.price_per_hour);
    field("began_at", machine.began_at);
    field("ended_at", machine.ended_at);
  }
  static void Fields(Charge& charge, auto field) {
    field("day", charge.day);
    field("node_type", charge.node_type);
    field("instance_type", charge.instance_type);
    field("market", charge.market);
    field("use", charge.use);
    Fields(charge.spend, field);
    field("ideal", charge.ideal);
  }
  static void Fields(JobCharge& job, auto field) {
    field("session", job.session);
    field("job", job.job);
    field("runs", job.runs);
    field("first_seen_at", job.first_seen_at);
    field("last_seen_at", job.last_seen_at);
    Fields(job.spend, field);
  }
  static void Fields(status::History::Sample& sample, auto field) {
    field("at", sample.at);
    field("running", sample.running);
    field("pending", sample.pending);
    field("demand", sample.demand);
    field("unplaced", sample.unplaced);
    field("price_per_hour", sample.price_per_hour);
  }
  static void Fields(Event& event, auto field) {
    field("at", event.at);
    field("event", event.kind);
    field("node_type", event.node_type);
    field("offering", event.offering);
    field("instance_id", event.instance_id);
    field("count", event.count);
    field("message", event.message);
  }
};

using LedgerCodec = JsonCodec<LedgerFormat>;

// By table: the run's rows.
Value::Map TablesOf(const Run& run) {
  Value machines = LedgerCodec::Encode(run.ended);
  for (const Machine& machine : run.running) machines.Append(LedgerCodec::Encode(machine));
  Value::Map tables;
  tables.emplace_back("runs", Value::List{LedgerCodec::Encode(run)});
  tables.emplace_back("machines", std::move(machines));
  tables.emplace_back("charges", LedgerCodec::Encode(run.charges));
  tables.emplace_back("jobs", LedgerCodec::Encode(run.jobs));
  return tables;
}

Run RunFromTables(const std::string& id, const Value& tables) {
  Run run{.id = id};
  for (const Value& row : tables["runs"].AsList()) LedgerCodec::Decode(row, run);
  for (const Value& row : tables["machines"].AsList()) {
    LedgerCodec::Decode(row, (row["ended_at"].IsNull() ? run.running : run.ended).emplace_back());
  }
  LedgerCodec::Decode(tables["charges"], run.charges);
  LedgerCodec::Decode(tables["jobs"], run.jobs);
  std::ranges::stable_sort(run.ended, {}, &Machine::ended_at);
  std::ranges::sort(run.charges, {}, &Charge::Key);
  std::ranges::sort(run.jobs, {}, &JobCharge::Key);
  return run;
}

std::vector<Run> RunsFromTables(const auto& tables_by_run) {
  std::vector<Run> runs;
  for (const auto& [id, tables] : tables_by_run) {
    if (!tables["runs"].AsList().empty()) runs.push_back(RunFromTables(id, tables));
  }
  std::ranges::stable_sort(runs, {}, &Run::began_at);
  return runs;
}

absl::Status CheckLedgerVersion(int64_t version, absl::string_view what) {
  if (version <= kLedgerVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(what, " has format ", version, ", which takes a later release of this program"));
}

// Begins a transaction. Returns false if the file has no tables yet.
absl::StatusOr<bool> Begin(Database& database, const std::filesystem::path& file, bool writes) {
  RETURN_IF_ERROR(database.Execute(writes ? "BEGIN IMMEDIATE" : "BEGIN"));
  ASSIGN_OR_RETURN(const Value::List rows, database.Query("PRAGMA user_version"));
  const int64_t version = rows.empty() ? 0 : rows.front()["user_version"].AsInt();
  RETURN_IF_ERROR(CheckLedgerVersion(version, file.string()));
  return version > 0;
}

absl::Status WriteRun(const std::filesystem::path& file, const Run& run, const PageMemory* page) {
  RETURN_IF_ERROR(MakePrivateDirectory(file.parent_path()));
  ASSIGN_OR_RETURN(Database database, Database::Open(file, /*creates=*/true));
  ASSIGN_OR_RETURN(const bool has_tables, Begin(database, file, /*writes=*/true));
  if (!has_tables) {
    RETURN_IF_ERROR(
        database.Execute(absl::StrCat(kSchema, "PRAGMA user_version = ", kLedgerVersion)));
  }
  Value::Map tables = TablesOf(run);
  if (page != nullptr) {
    tables.emplace_back("samples", LedgerCodec::Encode(page->samples));
    tables.emplace_back("events", LedgerCodec::Encode(page->events));
    tables.emplace_back("failures", LedgerCodec::Encode(page->failures));
  }
  for (const auto& [table, rows] : tables) {
    RETURN_IF_ERROR(database.SetRows(table, run.id, rows.AsList()));
  }
  RETURN_IF_ERROR(
      database.Execute(absl::Substitute(kPrune, kMostCharges, kMostEndedMachines, kMostJobs)));
  return database.Execute("COMMIT");
}

}  // namespace

absl::StatusOr<std::vector<Run>> LoadRuns(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) return std::vector<Run>();
  ASSIGN_OR_RETURN(Database database, Database::Open(file, /*creates=*/false));
  ASSIGN_OR_RETURN(const bool has_tables, Begin(database, file, /*writes=*/false));
  if (!has_tables) return std::vector<Run>();
  std::map<std::string, Value> tables_by_run;
  for (const char* table : {"runs", "machines", "charges", "jobs"}) {
    ASSIGN_OR_RETURN(Value::List rows, database.Query(absl::StrCat("SELECT * FROM ", table)));
    for (Value& row : rows) {
      Value& tables = tables_by_run[row["run"].AsString()];
      tables.Edit(table).Append(std::move(row));
    }
  }
  return RunsFromTables(tables_by_run);
}

absl::StatusOr<PageMemory> LoadPageMemory(const std::filesystem::path& file,
                                          const std::string& run) {
  ASSIGN_OR_RETURN(Database database, Database::Open(file, /*creates=*/false));
  const auto read = [&](const char* table, auto& entries) -> absl::Status {
    ASSIGN_OR_RETURN(
        Value::List rows,
        database.Query(absl::StrCat("SELECT * FROM ", table, " WHERE run = ? ORDER BY at, rowid"),
                       {run}));
    LedgerCodec::Decode(std::move(rows), entries);
    return absl::OkStatus();
  };
  PageMemory page;
  RETURN_IF_ERROR(read("samples", page.samples));
  RETURN_IF_ERROR(read("events", page.events));
  RETURN_IF_ERROR(read("failures", page.failures));
  return page;
}

absl::Status SaveRun(const std::filesystem::path& file, const Run& run, const PageMemory* page) {
  const absl::Status written = WriteRun(file, run, page);
  if (!absl::IsDataLoss(written)) return written;
  std::error_code error;
  std::filesystem::rename(file, file.string() + ".corrupt", error);
  return error ? written : WriteRun(file, run, page);
}

absl::Status EndResumableRuns(const std::filesystem::path& file) {
  ASSIGN_OR_RETURN(std::vector<Run> runs, LoadRuns(file));
  const std::vector<Run> before = runs;
  EndSuperseded(runs);
  for (size_t i = 0; i < runs.size(); ++i) {
    if (!IsResumable(before[i])) continue;
    Run& run = runs[i];
    BillUnwatched(SteadyNow(), KeysOf(run.running), run);
    EndMachines({}, run);
    run.ended_at = run.billed_to;
    RETURN_IF_ERROR(SaveRun(file, run));
  }
  return absl::OkStatus();
}

Value RunsToValue(const std::vector<Run>& runs) {
  Value::Map tables_by_run;
  for (const Run& run : runs) tables_by_run.emplace_back(run.id, TablesOf(run));
  Value value = Value::Map{{"version", kLedgerVersion}};
  value.Set("runs", std::move(tables_by_run));
  return value;
}

absl::StatusOr<std::vector<Run>> RunsFromValue(const Value& value) {
  RETURN_IF_ERROR(CheckLedgerVersion(value["version"].AsInt(), "the ledger"));
  if (!value["runs"].IsMap()) return absl::DataLossError("the answer is no ledger");
  return RunsFromTables(value["runs"].AsMap());
}

}  // namespace autoscaler::ledger
