/* Listing one folder, on whichever thread. */
#ifndef CKPTCHECK_OBSERVE_LIST_FOLDER_H
#define CKPTCHECK_OBSERVE_LIST_FOLDER_H

#include "model/options.h"
#include "store/store.h"

/* With fewer, starting a thread takes longer than it saves. */
enum { FOLDERS_A_WORKER = 24 };

/* Folders of tools, which are no part of a release and can be huge. */
bool is_tool_folder(const char *name);

/* Whether the node is a folder that is worth listing before anyone asks. */
bool wants_listing(const Node *node);

/* Gives the folder its children, or its error. */
void list_children(const Options *options, StoreSession *session, Node *folder);

#endif
