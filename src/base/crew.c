#include "base/crew.h"

struct CrewOffer {
    void (*work)(void *context, size_t worker);
    void *context;
    size_t workers, joined; /* both count the task's own thread */
    size_t helping;
    CrewOffer *next;
};

/* Kept with the thread, so that the stages need not know whether they run alone. */
static _Thread_local Crew *crew_of_task;

size_t crew_size(void)
{
    return crew_of_task ? crew_of_task->size : 0;
}

static void run_next_task(Crew *crew)
{
    size_t index = crew->started++;
    pthread_mutex_unlock(&crew->lock);
    crew_of_task = crew;
    crew->task(crew->context, index);
    crew_of_task = NULL;
    pthread_mutex_lock(&crew->lock);
    if (++crew->finished == crew->task_count)
        pthread_cond_broadcast(&crew->has_news);
}

/* The one with the least help among those that can use more, or NULL. */
static CrewOffer *neediest_offer(const Crew *crew)
{
    CrewOffer *neediest = NULL;
    for (CrewOffer *offer = crew->offers; offer; offer = offer->next)
        if (offer->joined < offer->workers && (!neediest || offer->helping <= neediest->helping))
            neediest = offer;
    return neediest;
}

static void help(Crew *crew, CrewOffer *offer)
{
    size_t worker = offer->joined++;
    offer->helping++;
    pthread_mutex_unlock(&crew->lock);
    offer->work(offer->context, worker);
    pthread_mutex_lock(&crew->lock);
    /* A worker returns only when there is nothing left to take. */
    offer->joined = offer->workers;
    if (!--offer->helping)
        pthread_cond_broadcast(&crew->helper_left);
}

void crew_serve(Crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    while (crew->started < crew->task_count)
        run_next_task(crew);
    while (crew->finished < crew->task_count) {
        CrewOffer *offer = neediest_offer(crew);
        if (offer)
            help(crew, offer);
        else
            pthread_cond_wait(&crew->has_news, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}

void crew_close(Crew *crew)
{
    pthread_cond_destroy(&crew->helper_left);
    pthread_cond_destroy(&crew->has_news);
    pthread_mutex_destroy(&crew->lock);
}

static void post(Crew *crew, CrewOffer *offer)
{
    pthread_mutex_lock(&crew->lock);
    offer->next = crew->offers;
    crew->offers = offer;
    for (size_t i = 1; i < offer->workers; i++)
        pthread_cond_signal(&crew->has_news);
    pthread_mutex_unlock(&crew->lock);
}

static void withdraw(Crew *crew, const CrewOffer *offer)
{
    pthread_mutex_lock(&crew->lock);
    CrewOffer **link = &crew->offers;
    while (*link != offer)
        link = &(*link)->next;
    *link = offer->next;
    while (offer->helping)
        pthread_cond_wait(&crew->helper_left, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

void crew_share(size_t workers, void (*work)(void *context, size_t worker), void *context)
{
    Crew *crew = crew_of_task;
    CrewOffer offer = {.work = work, .context = context, .workers = workers, .joined = 1};
    post(crew, &offer);
    /* Threads that the work itself starts only wait for a slow store, and are no members. */
    crew_of_task = NULL;
    work(context, 0);
    crew_of_task = crew;
    withdraw(crew, &offer);
}
