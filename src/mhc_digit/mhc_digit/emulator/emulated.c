// The eight functions of Agility's low-level API, leading to MHC's emulator on loopback.
// Where the real library is known to crash or to fail in silence, so does this one.

#include <arpa/inet.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { OBSERVATION_BYTES = 872, LIMITS_BYTES = 480, COMMAND_BYTES = 485 };

static struct {
  char observation[OBSERVATION_BYTES], limits[LIMITS_BYTES];
  double shutdown_delay;
} latest = {.shutdown_delay = -1};
static struct sockaddr_in robot;
static int channel = -1, empty_polls;
static bool addressed, connected;
static double heard;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void require(bool sound) {
  if (!sound) abort();
}

static bool drain(void) {
  require(channel >= 0);
  bool fresh = false;
  while (recv(channel, &latest, sizeof latest, MSG_DONTWAIT) == sizeof latest) fresh = true;
  if (fresh) {
    heard = now(), empty_polls = 0, connected = true;
  } else if (++empty_polls >= 2 && now() - heard > 0.1) {
    connected = false;
  }
  return fresh;
}

void llapi_init_custom(const char *address, int listen_port, int send_port) {
  struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(listen_port)};
  own.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  require(channel < 0);
  channel = socket(AF_INET, SOCK_DGRAM, 0);
  require(bind(channel, (struct sockaddr *)&own, sizeof own) == 0);
  robot.sin_family = AF_INET, robot.sin_port = htons(send_port);
  addressed = inet_pton(AF_INET, address, &robot.sin_addr) == 1;
}

void llapi_init(const char *address) { llapi_init_custom(address, 25501, 25500); }

int llapi_get_observation(void *observation) {
  if (!drain()) return 0;
  memcpy(observation, latest.observation, OBSERVATION_BYTES);
  return 1;
}

void llapi_send_command(const void *command) {
  require(channel >= 0);
  if (addressed)
    sendto(channel, command, COMMAND_BYTES, MSG_DONTWAIT, (struct sockaddr *)&robot, sizeof robot);
}

const void *llapi_get_limits(void) {
  drain();
  return connected ? latest.limits : NULL;
}

bool llapi_connected(void) {
  require(channel >= 0);
  return connected;
}

double llapi_get_error_shutdown_delay(void) { return latest.shutdown_delay; }

void llapi_free(void) {
  require(channel >= 0);
  close(channel);
  channel = -1;
}
