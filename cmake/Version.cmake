# Sets WARMSTART_VERSION from the public header, which is the one place that states it.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../include/warmstart/base.h version_lines
     REGEX "^#define WS_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . WARMSTART_VERSION)
