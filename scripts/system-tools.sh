# shellcheck shell=bash
# Sourced by the scripts that compile. Tools and libraries are the system's, whatever comes first on
# PATH: the protoc of an active conda environment does not fit the system's headers.
PATH=/usr/bin:/bin:$PATH
if [[ -n ${CONDA_PREFIX:-} ]]; then
  unset AR CC CFLAGS CPATH CPPFLAGS CXX CXXFLAGS LDFLAGS LD_LIBRARY_PATH LIBRARY_PATH RANLIB
fi
