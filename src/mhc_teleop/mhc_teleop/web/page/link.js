// The page's connection to its server, which it makes again whenever it is lost.

const RETRY_MS = 500;
const SILENT_MS = 5000; // a connection this quiet is dead, whether or not it says so

export class Link {
  #socket; #watchdog;

  // `listeners` has a function for each key of the server's messages, and `file` and `lost`.
  constructor(listeners) {
    this.listeners = listeners;
    this.#connect();
  }

  #connect() {
    const socket = this.#socket = new WebSocket(`ws://${location.host}/`);
    const drop = () => {
      clearTimeout(this.#watchdog);
      socket.onmessage = socket.onclose = null;
      socket.close();
      this.listeners.lost();
      setTimeout(() => this.#connect(), RETRY_MS);
    };
    socket.onclose = drop;
    socket.onmessage = ({ data }) => {
      clearTimeout(this.#watchdog);
      if (data instanceof Blob) this.listeners.file(data);
      else for (const [key, value] of Object.entries(JSON.parse(data))) this.listeners[key](value);
      this.#watchdog = setTimeout(drop, SILENT_MS);
    };
  }

  // Whether it could be sent.
  send(message) {
    const open = this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(message instanceof Blob ? message : JSON.stringify(message));
    return open;
  }
}
