#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/value.h"

struct sqlite3;

namespace autoscaler::ledger {

// A connection to an SQLite file. A row is a map from column names to numbers, text and null.
// Errors are DataLoss if the file is damaged, and Unavailable if it may work another time.
// Destroying it rolls back an open transaction.
class Database {
 public:
  static absl::StatusOr<Database> Open(const std::filesystem::path& file, bool creates);

  // Runs statements that have no parameters.
  absl::Status Execute(const std::string& script);
  // Runs one statement, and gives its rows.
  absl::StatusOr<Value::List> Query(const std::string& sql, const Value::List& parameters = {});

  // Makes `rows` the rows of the table whose column `run` has that value, and writes only those
  // that differ. Each has the table's other columns, in order.
  absl::Status SetRows(const std::string& table, const std::string& run, const Value::List& rows);

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  absl::Status Check(int code) const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace autoscaler::ledger
