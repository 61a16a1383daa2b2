#pragma once

#include <filesystem>
#include <memory>
#include <optional>

namespace spdlog {
class logger;
}

namespace autoscaler::daemon {

// Sends the log to stderr and, with rotation, to the file: as text, or as JSON lines if
// AUTOSCALER_LOG_FORMAT is "json". If the file cannot be written, stderr still gets the log.
void StartLogging(const std::optional<std::filesystem::path>& file);

// A log that writes each message as a bare line to the file, with the same rotation.
std::shared_ptr<spdlog::logger> MakeLineLog(const std::optional<std::filesystem::path>& file);

}  // namespace autoscaler::daemon
