#include "ledger/sqlite.h"

#include <sqlite3.h>

#include <span>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "model/status_macros.h"

namespace autoscaler::ledger {
namespace {

constexpr int kLockPatienceMs = 2000;

int BindCell(sqlite3_stmt* statement, int index, const Value& cell) {
  if (cell.IsInt()) return sqlite3_bind_int64(statement, index, cell.AsInt());
  if (cell.IsNumber()) return sqlite3_bind_double(statement, index, cell.AsDouble());
  if (!cell.IsString()) return sqlite3_bind_null(statement, index);
  const std::string text = cell.AsString();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLITE_TRANSIENT
  return sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_TRANSIENT,
                             SQLITE_UTF8);
}

Value ReadCell(sqlite3_stmt* statement, int index) {
  switch (sqlite3_column_type(statement, index)) {
    case SQLITE_INTEGER:
      return sqlite3_column_int64(statement, index);
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, index);
    case SQLITE_TEXT: {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, index));
      return std::string(text, sqlite3_column_bytes(statement, index));
    }
    default:
      return {};
  }
}

// Equal only for equal cells.
std::string Fingerprint(std::span<const Value::Map::value_type> cells) {
  std::string text;
  for (const auto& [name, cell] : cells) {
    if (cell.IsNumber()) absl::StrAppendFormat(&text, "%a", cell.AsDouble());
    if (cell.IsString()) absl::StrAppend(&text, cell.AsString().size(), ":", cell.AsString());
    text += ',';
  }
  return text;
}

}  // namespace

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }

absl::Status Database::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return absl::OkStatus();
  const std::string reason = sqlite3_errmsg(connection_.get());
  // Our statements are fixed, so SQLITE_ERROR means that the tables are not as we made them.
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
    return absl::DataLossError(absl::StrCat(file_.string(), " is damaged: ", reason));
  }
  return absl::UnavailableError(absl::StrCat(file_.string(), ": ", reason));
}

absl::StatusOr<Database> Database::Open(const std::filesystem::path& file, bool creates) {
  Database database;
  database.file_ = file;
  sqlite3* connection = nullptr;
  // A reader too may have to roll back what a killed writer left.
  const int code =
      sqlite3_open_v2(file.c_str(), &connection,
                      SQLITE_OPEN_READWRITE | (creates ? SQLITE_OPEN_CREATE : 0), nullptr);
  database.connection_.reset(connection);
  RETURN_IF_ERROR(database.Check(code));
  sqlite3_busy_timeout(connection, kLockPatienceMs);
  RETURN_IF_ERROR(database.Execute("PRAGMA temp_store = MEMORY"));
  return database;
}

absl::Status Database::Execute(const std::string& script) {
  return Check(sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

absl::StatusOr<Value::List> Database::Query(const std::string& sql, const Value::List& parameters) {
  sqlite3_stmt* statement = nullptr;
  RETURN_IF_ERROR(
      Check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr)));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const Value& cell : parameters) RETURN_IF_ERROR(Check(BindCell(statement, ++index, cell)));
  Value::List rows;
  int code = SQLITE_ROW;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    Value::Map row;
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      row.emplace_back(sqlite3_column_name(statement, column), ReadCell(statement, column));
    }
    rows.emplace_back(std::move(row));
  }
  RETURN_IF_ERROR(Check(code));
  return rows;
}

absl::Status Database::SetRows(const std::string& table, const std::string& run,
                               const Value::List& rows) {
  ASSIGN_OR_RETURN(const Value::List stored,
                   Query(absl::StrCat("SELECT rowid, * FROM ", table, " WHERE run = ?"), {run}));
  std::unordered_multimap<std::string, int64_t> unwanted;
  for (const Value& row : stored) {
    unwanted.emplace(Fingerprint(std::span(row.AsMap()).subspan(2)), row["rowid"].AsInt());
  }
  std::vector<const Value*> missing;
  for (const Value& row : rows) {
    if (!unwanted.extract(Fingerprint(row.AsMap()))) missing.push_back(&row);
  }
  for (const auto& [fingerprint, rowid] : unwanted) {
    RETURN_IF_ERROR(
        Query(absl::StrCat("DELETE FROM ", table, " WHERE rowid = ?"), {rowid}).status());
  }
  for (const Value* row : missing) {
    Value::List cells = {run};
    std::string sql = absl::StrCat("INSERT INTO ", table, " VALUES (?");
    for (const auto& [name, cell] : row->AsMap()) {
      cells.push_back(cell);
      sql += ", ?";
    }
    RETURN_IF_ERROR(Query(sql + ")", cells).status());
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::ledger
