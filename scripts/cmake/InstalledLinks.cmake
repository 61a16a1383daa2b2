# Runs during an install. The manual's relative links are written for the checkout, and the
# installed layout differs from it, so the installed pages get links of their own.

# An install script starts with no policies set.
cmake_policy(VERSION 3.25)

# Sets `out` to where `path` of the checkout is installed, or to nothing if it is not installed.
function(installed_path path out)
  set(${out} "" PARENT_SCOPE)
  foreach(source destination IN ZIP_LISTS sources destinations)
    cmake_path(IS_PREFIX source "${path}" matches)
    if(matches)
      string(LENGTH "${source}" length)
      string(SUBSTRING "${path}" ${length} -1 rest)
      cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY "${prefix}")
      set(${out} "${destination}${rest}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Overwrites the installed copy of `page`. A link to something that is not installed stays as it
# is, and tests/package reports it.
function(relink_page page)
  installed_path("${page}" copy)
  file(REAL_PATH "${checkout}/${page}" original)
  file(REAL_PATH "$ENV{DESTDIR}${copy}" written)
  if(written STREQUAL original)
    message(FATAL_ERROR "${copy} is a symbolic link to ${original}, which must not be rewritten")
  endif()
  cmake_path(GET page PARENT_PATH folder)
  cmake_path(GET copy PARENT_PATH installed_folder)
  file(READ "${original}" rest)
  set(text "")
  # A link's path ends at its anchor. That of a URL ends at the colon, and so does not match.
  while(rest MATCHES "(\\]\\(|src=\")([^)\"#:\n]+)([)\"#].*)")
    string(FIND "${rest}" "${CMAKE_MATCH_0}" start)
    string(SUBSTRING "${rest}" 0 ${start} before)
    string(APPEND text "${before}${CMAKE_MATCH_1}")
    set(link "${CMAKE_MATCH_2}")
    set(rest "${CMAKE_MATCH_3}")

    cmake_path(APPEND folder "${link}" OUTPUT_VARIABLE target)
    cmake_path(NORMAL_PATH target)
    installed_path("${target}" target)
    if(target)
      file(RELATIVE_PATH link "${installed_folder}" "${target}")
    endif()
    string(APPEND text "${link}")
  endwhile()
  file(WRITE "${written}" "${text}${rest}")
endfunction()

# `sources` are files and folders of the checkout, and `destinations` is where each was installed.
function(relink_manual checkout sources destinations)
  # The prefix may be relative, or empty for the root folder.
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  file(GLOB_RECURSE pages RELATIVE "${checkout}" "${checkout}/docs/*.md")
  foreach(page README.md CHANGELOG.md ${pages})
    relink_page("${page}")
  endforeach()
endfunction()
