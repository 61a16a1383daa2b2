#include "catalog/table.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "model/family.h"
#include "model/status_macros.h"

namespace autoscaler::catalog {
namespace {

// Positions, by the name in the heading.
using Columns = std::map<std::string, size_t, std::less<>>;

// Spreadsheets put quotes around some cells.
std::vector<absl::string_view> CellsOf(absl::string_view line) {
  std::vector<absl::string_view> cells = absl::StrSplit(line, '\t');
  for (absl::string_view& cell : cells) {
    cell = absl::StripAsciiWhitespace(cell);
    if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"') {
      cell = cell.substr(1, cell.size() - 2);
    }
  }
  return cells;
}

// The cells after such a quote would be read in the wrong columns.
bool HasOpenQuote(absl::string_view line) {
  return std::ranges::any_of(CellsOf(line), [](absl::string_view cell) {
    return absl::StartsWith(cell, "\"") && std::ranges::count(cell, '"') % 2 == 1;
  });
}

absl::StatusOr<Columns> ReadHeading(absl::string_view line) {
  if (!absl::StrContains(line, '\t')) {
    return absl::InvalidArgumentError(
        "the heading has no tab; save the table as tab-separated text");
  }
  Columns columns;
  for (size_t position = 0; const absl::string_view cell : CellsOf(line)) {
    if (!columns.emplace(absl::AsciiStrToLower(cell), position++).second && !cell.empty()) {
      return absl::InvalidArgumentError(absl::StrCat("the column ", cell, " is there twice"));
    }
  }
  for (const char* name : {"instance_type", "cpus", "memory_mib", "price_per_hour"}) {
    if (!columns.contains(name)) {
      return absl::InvalidArgumentError(absl::StrCat("the heading lacks the column ", name));
    }
  }
  return columns;
}

class TableRow {
 public:
  TableRow(const Columns& columns, absl::string_view line)
      : columns_(columns), cells_(CellsOf(line)) {}

  std::string Text(absl::string_view column) const {
    const auto found = columns_.find(column);
    return found == columns_.end() || found->second >= cells_.size()
               ? ""
               : std::string(cells_[found->second]);
  }

  // Unset for an empty cell.
  absl::StatusOr<std::optional<double>> Number(absl::string_view column) const {
    constexpr double kLargest = 1e8;
    const std::string text = Text(column);
    double number = 0;
    if (text.empty()) return std::nullopt;
    if (absl::SimpleAtod(text, &number) && number >= 0 && number <= kLargest) return number;
    return absl::InvalidArgumentError(absl::StrCat(
        column, " is '", text, "'; write a number such as 2.5, without a unit or commas"));
  }

  absl::StatusOr<bool> Flag(absl::string_view column) const {
    bool flag = false;
    if (Text(column).empty() || absl::SimpleAtob(Text(column), &flag)) return flag;
    return absl::InvalidArgumentError(
        absl::StrCat(column, " is '", Text(column), "'; write 0 or 1"));
  }

 private:
  const Columns& columns_;
  std::vector<absl::string_view> cells_;
};

// The row's on-demand offering.
absl::StatusOr<Offering> ReadMachine(const TableRow& row) {
  Offering machine{.instance_type = row.Text("instance_type"),
                   .region = row.Text("region"),
                   .zone = row.Text("zone")};
  ASSIGN_OR_RETURN(const auto cpus, row.Number("cpus"));
  ASSIGN_OR_RETURN(const auto mib, row.Number("memory_mib"));
  ASSIGN_OR_RETURN(const auto gpus, row.Number("gpus"));
  ASSIGN_OR_RETURN(machine.price_per_hour, row.Number("price_per_hour"));
  ASSIGN_OR_RETURN(machine.only_if_named, row.Flag("burstable"));
  if (machine.instance_type.empty() || !cpus || !mib) {
    return absl::InvalidArgumentError(
        "every row needs an instance_type, cpus and memory_mib, with one tab between cells");
  }
  if (absl::StrContains(machine.instance_type + machine.zone, '/')) {
    return absl::InvalidArgumentError("an instance_type or a zone cannot have a '/'");
  }
  machine.memory_gib = *mib / 1024;
  machine.resources = {{"CPU", *cpus}, {"memory", std::floor(*mib * 0x1p20 * kMemoryShare)}};
  if (gpus > 0) {
    machine.resources.Set("GPU", *Amount::FromDouble(*gpus));
    const std::string model = row.Text("gpu_name");
    if (!model.empty()) machine.resources.Set("accelerator_type:" + model, Amount::Units(1));
  }
  machine.id = FamilyOfferingId(machine);
  return machine;
}

absl::Status AddRow(const TableRow& row, absl::flat_hash_set<std::string>& seen,
                    std::vector<MachineOfArchitecture>& offerings) {
  ASSIGN_OR_RETURN(Offering machine, ReadMachine(row));
  ASSIGN_OR_RETURN(const auto spot_price, row.Number("spot_price_per_hour"));
  if (!seen.insert(machine.id).second) {
    return absl::InvalidArgumentError(
        absl::StrCat(machine.instance_type, " has a row already; remove one, or give each a zone"));
  }
  const std::string architecture =
      row.Text("architecture").empty() ? "x86_64" : row.Text("architecture");
  offerings.push_back({machine, architecture});
  if (!spot_price) return absl::OkStatus();
  machine.spot = true;
  machine.price_per_hour = spot_price;
  offerings.push_back({std::move(machine), architecture});
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Table> Table::Parse(absl::string_view text) {
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(
        "this is UTF-16 or binary; save the table as tab-separated UTF-8 text");
  }
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  Table table;
  Columns columns;
  absl::flat_hash_set<std::string> seen;
  int number = 0;
  for (const absl::string_view line :
       absl::StrSplit(text, absl::StrContains(text, '\n') ? '\n' : '\r')) {
    const std::string place = absl::StrCat("line ", ++number);
    const absl::string_view content = absl::StripAsciiWhitespace(line);
    if (content.empty() || content.front() == '#') continue;
    if (HasOpenQuote(line)) {
      return absl::InvalidArgumentError(
          place + ": a cell in quotes has a tab or a line break in it; remove that");
    }
    if (!columns.empty()) {
      RETURN_IF_ERROR(WithContext(AddRow({columns, line}, seen, table.offerings_), place));
      continue;
    }
    absl::StatusOr<Columns> heading = ReadHeading(line);
    RETURN_IF_ERROR(WithContext(heading.status(), place));
    columns = *std::move(heading);
  }
  if (table.offerings_.empty()) return absl::InvalidArgumentError("the table has no instance type");
  return table;
}

absl::StatusOr<TypeFacts> Table::Describe(const NodeType& type) const {
  TypeFacts facts;
  if (type.family) {
    const std::string wanted =
        type.node_config["architecture"].AsString(UsualArchitecture(*type.family, offerings_));
    for (const auto& [offering, architecture] : offerings_) {
      if (architecture == wanted && NamesInstanceType(*type.family, offering.instance_type)) {
        facts.offerings.push_back(offering);
      }
    }
    return facts;
  }
  const std::string name = type.node_config["InstanceType"].AsString();
  if (name.empty()) return facts;
  for (const auto& [offering, architecture] : offerings_) {
    if (offering.instance_type != name) continue;
    facts.resources = offering.resources;
    // The dearest zone's, since a launch may end up in any.
    if (offering.spot == type.spot) {
      facts.price_per_hour = std::max(facts.price_per_hour, offering.price_per_hour);
    }
  }
  if (!facts.resources.empty()) return facts;
  return ProviderError(ErrorKind::kInvalidConfig, absl::StrCat("the catalog lacks ", name));
}

}  // namespace autoscaler::catalog
