/* What `warmstart kernel embed` gathers, and then writes as C. Lists are in the order given. */
#ifndef CLI_EMBED_H
#define CLI_EMBED_H

#include <sys/queue.h>

#include "commands.h"
#include "common/files.h"

typedef struct embed_header {
    STAILQ_ENTRY(embed_header) link;
    char *name;
    char *path; /* Absolute, and through no symbolic link. */
    cli_bytes text;
} embed_header;

/* A file, or what was compiled from one. */
typedef struct embed_code {
    STAILQ_ENTRY(embed_code) link;
    size_t number;
    char *path;
    const char *name; /* The last part of the path. */
    ws_language language;
    const char *target; /* NULL for a file. */
    cli_bytes bytes;
    bool is_used; /* Some kernel comes from it. */
    STAILQ_HEAD(, embed_header) headers;
} embed_code;

typedef struct embed_form {
    STAILQ_ENTRY(embed_form) link;
    const embed_code *code;
    char *entry;
} embed_form;

typedef struct embed_kernel {
    STAILQ_ENTRY(embed_kernel) link;
    char *name;
    ws_backend backend;
    STAILQ_HEAD(, embed_form) binaries;
    const embed_code *source; /* Or NULL. */
} embed_kernel;

typedef struct embed_plan {
    STAILQ_HEAD(, embed_code) codes;
    STAILQ_HEAD(, embed_kernel) kernels;
    size_t code_count;
    ws_kernel_source settings; /* The defines, folders and options of every source. */
    const char **targets;
    size_t target_count;
} embed_plan;

/* Reads the operands' files, and compiles for each --target. Free the plan even if this fails. */
cli_result embed_gather(const cli_arguments *arguments, embed_plan *plan);
void embed_plan_free(embed_plan *plan);

typedef struct embed_language {
    const char *constant; /* Its name in C. */
    ws_backend backend;
    bool is_source;
    const char *marker; /* The word that announces a kernel in its text, or NULL. */
} embed_language;

/* `language` is not WS_LANGUAGE_AUTO. */
const embed_language *embed_language_of(ws_language language);

/* Calls `add` with the name of each kernel in a file's text, templates apart. */
cli_result embed_find_entries(embed_plan *plan, embed_code *code,
                              cli_result (*add)(embed_plan *, embed_code *, const char *entry));

void embed_write_registry(FILE *file, const embed_plan *plan);
cli_result embed_write_rule(FILE *file, const embed_plan *plan, const char *output);

#endif
