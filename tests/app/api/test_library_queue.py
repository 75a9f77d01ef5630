"""The library's queue, with a model that never answers."""

import json
import socket

from tests.support.processes import ForkedServer, wait_until


def test_a_full_queue_refuses_and_empties_as_its_clients_leave(tmp_path, chat, captions):
    chat.always["Answer"] = chat.hang
    settings = {"llm_agent_models": "librarian=careful", "llm_base_url": chat.address, "max_library_requests": 3}
    with ForkedServer(tmp_path, **settings) as server:
        server.finished(route := server.upload(captions, mode="quick"))
        question = {"question": "What goes into the rub?"}
        body = json.dumps(question)
        head = (
            f"POST /v1/ask HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        )
        clients = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(3)]
        for client in clients:
            client.sendall(f"{head}\r\n\r\n{body}".encode())
        wait_until(lambda: len(chat.asked("Answer")) == 2)

        refused = server.http.post("/v1/guides", json={"jobs": [server.get(route)["id"]]})
        assert (refused.status_code, refused.json()["code"]) == (429, "library_busy")
        assert int(refused.headers["Retry-After"]) > 0
        assert server.get("/v1/search?q=muscovado")["matched"]

        for client in reversed(clients):
            client.close()
        del chat.always["Answer"]
        replies = []
        wait_until(lambda: replies.append(server.http.post("/v1/ask", json=question)) or replies[-1].status_code == 200)
        assert replies[-1].json()["answered"] and len(chat.asked("Answer")) == 3  # The third client's was never sent.
