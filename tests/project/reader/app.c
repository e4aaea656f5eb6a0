/* This folder holds the files that the manual supposes its reader to have. */
#include <stdio.h>
#include <warmstart/warmstart.h>

int main(void)
{
    return puts(ws_version()) < 0;
}
