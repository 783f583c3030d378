/* --ui and --report: the command stays, as the program's parent, to show its event log. */
#ifndef VONK_CLI_UI_WATCH_H
#define VONK_CLI_UI_WATCH_H

#include "base/properties.h"

/* Turns the log on in `settings`, and forks. The child gets true, and should go on to become the program. The parent
 * gets false once all is over or if it cannot begin, and should end with *exit_status. `report` may be NULL. */
bool vonk_ui_watch(vonk_properties *settings, bool serve, const char *report, int *exit_status);

#endif
