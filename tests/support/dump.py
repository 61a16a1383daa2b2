"""What `cluster-dump` collects."""

import tarfile


def dump(cluster, folder, *flags):
    """Gives the command's report, and the archive's texts by their paths below its one folder."""
    report = cluster.json("cluster-dump", "-o", folder, *flags)
    with tarfile.open(report["archive"]) as archive:
        return report, {
            member.name.partition("/")[2]: archive.extractfile(member)
            .read()
            .decode(errors="replace")
            for member in archive
            if member.isfile()
        }
