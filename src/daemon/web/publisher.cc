#include "daemon/web/publisher.h"

#include <spdlog/spdlog.h>

#include "model/status_macros.h"
#include "status/page.h"
#include "status/status_json.h"
#include "support/clock.h"
#include "support/environment.h"
#include "support/files.h"

namespace autoscaler::daemon {
namespace {

absl::StatusOr<std::unique_ptr<WebServer>> Serve(const std::string& what, const std::string& where,
                                                 WebServer::Routes routes, bool checks_host) {
  if (where == "off") return nullptr;
  const absl::StatusOr<ListenAddress> address = ListenAddress::Parse(where);
  RETURN_IF_ERROR(WithContext(address.status(), "the address of " + what));
  auto server = WebServer::Start(*address, std::move(routes), checks_host);
  if (!server.ok()) {
    spdlog::warn("Not serving {}: {}", what, std::string(server.status().message()));
    return nullptr;
  }
  spdlog::info("Serving {} on {}", what, (*server)->address().ToString());
  return server;
}

WebServer::Reply Health(const status::Status& status) {
  if (SteadyNow() - status.updated_at > status::kLongestSilence)
    return {.code = 503, .body = "the loop has not reported for a minute\n"};
  return {.body = "ok\n"};
}

// The cause is left to `status`, since this port may be open to the network.
WebServer::Reply Readiness(const status::Status& status) {
  // A Pod that is not ready leaves its Service, which no operator means by a pause.
  const auto is_fine = [](const std::string& hold) { return hold.empty() || hold == kPausedHold; };
  if (is_fine(status.launch_hold) && is_fine(status.removal_hold)) return Health(status);
  return {.code = 503, .body = "scaling is held back; see `autoscaler why`\n"};
}

}  // namespace

absl::Status Publisher::Listen(const Options& options, bool on_cluster) {
  const auto chosen = [](const std::string& flag, const char* variable,
                         const std::string& fallback) {
    return flag.empty() ? EnvVariable(variable, fallback) : flag;
  };
  const auto metrics = Route([this](const status::Status& status) {
    return WebServer::Reply{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                            .body = metrics_.Render(status)};
  });
  const std::string rays_address = absl::StrCat(on_cluster ? "0.0.0.0:" : "127.0.0.1:",
                                                EnvVariable("AUTOSCALER_METRIC_PORT", "44217"));
  ASSIGN_OR_RETURN(
      metrics_server_,
      Serve("metrics", chosen(options.metrics_address, "AUTOSCALER_METRICS_ADDRESS", rays_address),
            {{"/", metrics},
             {"/metrics", metrics},
             {"/healthz", Route(Health)},
             {"/readyz", Route(Readiness)}},
            /*checks_host=*/false));
  const auto json = Route([](const status::Status& status) {
    return WebServer::Reply{.content_type = "application/json", .body = StatusJson(status)};
  });
  ASSIGN_OR_RETURN(
      page_server_,
      Serve("the status page",
            chosen(options.page_address, "AUTOSCALER_PAGE_ADDRESS", "127.0.0.1:44218"),
            {{"/", Route(std::bind_front(&Publisher::Page, this))}, {"/status.json", json}},
            /*checks_host=*/true));
  return absl::OkStatus();
}

void Publisher::Publish(status::Status status, std::optional<ledger::Reading> reading) {
  bookkeeper_.Note(std::move(reading), status);
  if (metrics_server_) status.daemon.metrics_address = metrics_server_->address().ToString();
  if (page_server_) status.daemon.page_address = page_server_->address().ToString();
  const auto latest = std::make_shared<const status::Status>(std::move(status));
  const std::scoped_lock lock(mutex_);
  latest_ = latest;
}

void Publisher::WriteFile() const {
  const std::shared_ptr<const status::Status> latest = Latest();
  if (!latest) return;
  // Errors are ignored: a full disk also fails the state file's save, which reports it.
  WriteFileAtomically(status_file_, StatusJson(*latest), Durability::kCached).IgnoreError();
}

std::string Publisher::MetricsAddress(absl::string_view gcs_address) const {
  if (!metrics_server_) return "";
  ListenAddress address = metrics_server_->address();
  if (address.host == "0.0.0.0" || address.host == "::") {
    address.host = ListenAddress::Parse(gcs_address).value_or(address).host;
  }
  return address.ToString();
}

std::shared_ptr<const status::Status> Publisher::Latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

std::function<WebServer::Reply()> Publisher::Route(
    std::function<WebServer::Reply(const status::Status&)> render) const {
  return [this, render = std::move(render)] {
    const auto status = Latest();
    return status ? render(*status)
                  : WebServer::Reply{.code = 503, .body = "The daemon is starting.\n"};
  };
}

WebServer::Reply Publisher::Page(const status::Status& status) const {
  return {.content_type = "text/html; charset=utf-8",
          .body = status::PageHtml(status, bookkeeper_.Past())};
}

}  // namespace autoscaler::daemon
