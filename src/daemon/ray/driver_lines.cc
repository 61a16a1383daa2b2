#include "daemon/ray/driver_lines.h"

#include <unistd.h>

#include <fstream>

#include "absl/strings/str_cat.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::daemon {
namespace {

// "Resized to 8 CPUs, 1 GPUs.", as Ray's autoscaler words it.
std::string SizeLine(const Snapshot& snapshot) {
  std::string line;
  for (const char* resource : {"CPU", "GPU", "TPU"}) {
    double total = 0;
    for (const RayNode& raylet : snapshot.nodes) {
      if (raylet.IsAlive()) total += raylet.total.Get(resource).ToDouble();
    }
    if (total == 0 && !line.empty()) continue;
    absl::StrAppend(&line, line.empty() ? "Resized to " : ", ", FormatAmount(resource, total), " ",
                    resource, "s");
  }
  return line + ".";
}

}  // namespace

void DriverLines::Add(const Event& event) {
  constexpr size_t kMostLines = 10;
  const bool is_warning = IsTrouble(event.kind);
  if (!is_warning && event.kind != EventKind::kLaunch && event.kind != EventKind::kTerminate)
    return;
  if (lines_.size() >= kMostLines) {
    ++left_out_;
    return;
  }
  lines_.push_back(
      {event.kind == EventKind::kLaunch
           ? absl::StrCat("Adding ", event.count, " node(s) of type ", event.node_type, ".")
           : event.message,
       is_warning});
}

std::vector<DriverLine> DriverLines::Take(const Snapshot& snapshot) {
  if (left_out_ > 0) {
    lines_.push_back(
        {absl::StrCat(std::exchange(left_out_, 0), " more events; see `autoscaler monitor`.")});
  }
  if (std::string size = SizeLine(snapshot); !snapshot.nodes.empty() && size != last_size_) {
    if (!last_size_.empty()) lines_.push_back({size});
    last_size_ = std::move(size);
  }
  return std::exchange(lines_, {});
}

absl::Status WriteRayEvents(const std::filesystem::path& session_dir,
                            const std::vector<DriverLine>& lines) {
  constexpr int kEventIdBytes = 18;
  const std::filesystem::path path = session_dir / "logs/events/event_AUTOSCALER.log";
  std::error_code ignored;
  std::filesystem::create_directory(path.parent_path(), ignored);

  std::ofstream file(path, std::ios::app);
  // Ray parses each line strictly, as its Event message.
  for (const DriverLine& line : lines) {
    file << ToJson(Value::Map{{"event_id", RandomHex(kEventIdBytes)},
                              {"source_type", "AUTOSCALER"},
                              {"source_hostname", HostName()},
                              {"source_pid", getpid()},
                              {"severity", line.is_warning ? "WARNING" : "INFO"},
                              {"label", ""},
                              {"message", Printable(line.message)},
                              {"timestamp", absl::StrCat(absl::ToUnixSeconds(WallNow()))},
                              {"custom_fields", Value::Map()}})
         << '\n';
  }
  return file.flush() ? absl::OkStatus() : FileError("write", path);
}

}  // namespace autoscaler::daemon
