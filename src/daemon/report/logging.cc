#include "daemon/report/logging.h"

#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::daemon {
namespace {

// Further lines of a message are indented, so that no name or output can pass for an entry.
class EntryFormatter final : public spdlog::formatter {
 public:
  explicit EntryFormatter(bool as_json) : as_json_(as_json) {}

  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(entry.time), absl::UTCTimeZone());
    const absl::string_view level = spdlog::level::to_string_view(entry.level).data();
    const absl::string_view message(entry.payload.data(), entry.payload.size());
    out.append(as_json_
                   ? ToJson(Value::Map{{"time", time}, {"level", level}, {"message", message}})
                   : absl::StrCat(time, " ", level, " ",
                                  absl::StrReplaceAll(Printable(message), {{"\n", "\n    "}})));
    out.push_back('\n');
  }

  std::unique_ptr<formatter> clone() const override {
    return std::make_unique<EntryFormatter>(as_json_);
  }

 private:
  bool as_json_;
};

// A rotating log that is begun again if its file has been deleted.
class LastingFileSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit LastingFileSink(std::filesystem::path path) : path_(std::move(path)) { Open(); }

 private:
  void Open() {
    constexpr size_t kMaxLogBytes = 10 << 20;
    constexpr size_t kOldLogsKept = 5;
    // The library would make the folder open to all.
    MakePrivateDirectory(path_.parent_path()).IgnoreError();
    file_ = std::make_unique<spdlog::sinks::rotating_file_sink_st>(path_.string(), kMaxLogBytes,
                                                                   kOldLogsKept);
    file_->set_formatter(formatter_->clone());
  }

  void sink_it_(const spdlog::details::log_msg& entry) override {
    if (access(path_.c_str(), F_OK) != 0) Open();
    file_->log(entry);
  }
  void flush_() override { file_->flush(); }
  void set_formatter_(std::unique_ptr<spdlog::formatter> formatter) override {
    formatter_ = std::move(formatter);
    file_->set_formatter(formatter_->clone());
  }

  const std::filesystem::path path_;
  std::unique_ptr<spdlog::sinks::sink> file_;
};

}  // namespace

std::shared_ptr<spdlog::logger> MakeLineLog(const std::optional<std::filesystem::path>& file) {
  auto logger = std::make_shared<spdlog::logger>("");
  try {
    if (file) logger->sinks().push_back(std::make_shared<LastingFileSink>(*file));
  } catch (const spdlog::spdlog_ex& error) {
    spdlog::warn("{}", error.what());
  }
  logger->set_pattern("%v");
  logger->flush_on(spdlog::level::info);
  return logger;
}

void StartLogging(const std::optional<std::filesystem::path>& file) {
  const std::shared_ptr<spdlog::logger> logger = MakeLineLog(file);
  // stderr is the first sink, so that it still gets the line if the file sink fails on a full disk.
  logger->sinks().insert(logger->sinks().begin(),
                         std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_formatter(
      std::make_unique<EntryFormatter>(EnvVariable("AUTOSCALER_LOG_FORMAT") == "json"));
  spdlog::set_default_logger(logger);
}

}  // namespace autoscaler::daemon
