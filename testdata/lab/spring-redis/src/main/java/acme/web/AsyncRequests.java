package acme.web;

import java.util.concurrent.CountDownLatch;
import javax.servlet.AsyncEvent;
import javax.servlet.AsyncListener;
import javax.servlet.ServletRequest;
import lab.Lab;
import lab.Scenario;
import lab.Truth;
import org.springframework.data.redis.connection.RedisConnection;

/** Open asynchronous requests each keep a connection until they complete. No thread holds it, yet it is no leak. */
public final class AsyncRequests implements Scenario {
    private static final int REQUESTS = 3;

    private final Redis redis = new Redis();
    private final WebServer server = new WebServer();
    private final CountDownLatch opened = new CountDownLatch(REQUESTS);

    @Override
    public void provoke() throws Exception {
        server.route("/feed", this::openFeed);
        server.start();
        server.call("/feed", REQUESTS);
        Lab.await("every feed is open", () -> opened.getCount() == 0);
        Truth.verdict("healthy");
    }

    private void openFeed(ServletRequest request) {
        request.startAsync().setTimeout(0);
        RedisConnection connection = redis.open();
        connection.ping();
        request.getAsyncContext().addListener(new CloseWhenDone(connection));
        redis.ledger.letGo();
        opened.countDown();
    }

    private static final class CloseWhenDone implements AsyncListener {
        private final RedisConnection connection;

        CloseWhenDone(RedisConnection connection) {
            this.connection = connection;
        }

        @Override
        public void onComplete(AsyncEvent event) {
            connection.close();
        }

        @Override
        public void onTimeout(AsyncEvent event) {}

        @Override
        public void onError(AsyncEvent event) {}

        @Override
        public void onStartAsync(AsyncEvent event) {}
    }
}
