#include "launcher/note_use.h"

#include "absl/strings/str_cat.h"
#include "daemon/autostop/record.h"
#include "launcher/login.h"
#include "launcher/site.h"
#include "node_setup/logins.h"
#include "support/files.h"

namespace autoscaler::launcher {

void NoteUse(const Cluster& cluster) {
  if (!IsBehindSsh(cluster)) {
    WriteFileAtomically(daemon::LocalUseMark(cluster.config.Paths()), "", Durability::kCached)
        .IgnoreError();
  } else if (const absl::StatusOr<node_setup::RemoteHost> head = OpenHead(cluster); head.ok()) {
    head->Ask(absl::StrCat("touch ", node_setup::kUseMark), node_setup::Place::kRay).IgnoreError();
  }
}

}  // namespace autoscaler::launcher
