#include "base/literal.h"

#include <string.h>

enum { LONGEST_TAG = 16 };

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool ws_continues_word(char letter)
{
    return is_digit(letter) || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z') || letter == '_' || letter == '$' ||
           (unsigned char)letter >= 0x80;
}

static const char *skip_number(const char *at)
{
    while (ws_continues_word(*at) || *at == '.' || (*at == '\'' && ws_continues_word(at[1])))
        at++;
    return at;
}

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++)
        if (at[0] == '\\' && at[1])
            at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
    return at + (*at == quote);
}

/* NULL unless a raw string starts here. */
static const char *find_tag(const char *at, size_t *length)
{
    if (*at == 'L' || *at == 'U' || *at == 'u')
        at += at[0] == 'u' && at[1] == '8' ? 2 : 1;
    if (at[0] != 'R' || at[1] != '"')
        return NULL;

    const char *tag = at + 2;
    for (*length = 0; *length < LONGEST_TAG && !strchr("()\\ \t\r\n\v\f", tag[*length]);)
        ++*length;
    return tag[*length] == '(' ? tag : NULL;
}

bool ws_is_raw_string(const char *text)
{
    size_t length;
    return find_tag(text, &length) != NULL;
}

const char *ws_skip_literal(const char *text)
{
    if (*text == '"' || *text == '\'')
        return skip_quoted(text);
    if (is_digit(*text))
        return skip_number(text);

    size_t length;
    const char *tag = find_tag(text, &length);
    if (!tag)
        return text;
    for (const char *at = tag + length; (at = strchr(at, ')')); at++)
        if (strncmp(at + 1, tag, length) == 0 && at[1 + length] == '"')
            return at + length + 2;
    return tag + strlen(tag);
}
