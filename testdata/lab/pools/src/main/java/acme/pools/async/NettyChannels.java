package acme.pools.async;

import acme.pools.AsyncPool;
import acme.pools.Peek;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.pool.AbstractChannelPoolHandler;
import io.netty.channel.pool.FixedChannelPool;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.concurrent.Future;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import lab.Lab;

/** Netty's FixedChannelPool under a small HTTP client. It counts its loans and does not list them. */
public final class NettyChannels extends AsyncPool {
    private final FixedChannelPool pool;

    public NettyChannels(String name) {
        super(name);
        Bootstrap bootstrap = new Bootstrap()
                .group(new NioEventLoopGroup(2))
                .channel(NioSocketChannel.class)
                .remoteAddress(Lab.HOST, Lab.number("web.port"));
        pool = new FixedChannelPool(bootstrap, new Codecs(), CAPACITY);
        track(endpoint("web"), CAPACITY, Peek.counter(pool, "deque"), Peek.counter(pool, "acquiredChannelCount"));
    }

    @Override
    protected CompletionStage<?> quick() {
        return withChannel(channel -> get(channel, "/accounts"));
    }

    @Override
    protected void slow() {
        withChannel(channel -> get(channel, "/slow"));
    }

    @Override
    protected void leak() throws Exception {
        get(pool.acquire().get(), "/accounts").get();
    }

    @Override
    protected void nested(CompletableFuture<Void> dry) {
        withChannel(first -> get(first, "/accounts")
                .thenCompose(status -> dry)
                .thenCompose(ready -> withChannel(second -> get(second, "/accounts"))));
    }

    private CompletionStage<Integer> withChannel(Function<Channel, CompletionStage<Integer>> work) {
        CompletableFuture<Channel> lent = new CompletableFuture<>();
        Future<Channel> acquired = pool.acquire();
        acquired.addListener(done -> {
            if (acquired.isSuccess()) {
                lent.complete(acquired.getNow());
            } else {
                lent.completeExceptionally(acquired.cause());
            }
        });
        return lent.thenCompose(channel -> work.apply(channel).whenComplete((status, error) -> pool.release(channel)));
    }

    private static CompletableFuture<Integer> get(Channel channel, String path) {
        FullHttpRequest request =
                new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, path + "?token=" + Lab.PASSWORD);
        request.headers().set("Authorization", "Bearer " + Lab.PASSWORD);
        Answer answer = new Answer();
        channel.pipeline().addLast(answer);
        channel.writeAndFlush(request);
        return answer.status;
    }

    @Override
    protected int pending() throws Exception {
        return Peek.counter(pool, "pendingAcquireCount").read();
    }

    private static final class Codecs extends AbstractChannelPoolHandler {
        @Override
        public void channelCreated(Channel channel) {
            channel.pipeline().addLast(new HttpClientCodec(), new HttpObjectAggregator(1024));
        }
    }

    /** Stays in the pipeline for one response. */
    private static final class Answer extends SimpleChannelInboundHandler<FullHttpResponse> {
        final CompletableFuture<Integer> status = new CompletableFuture<>();

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            context.pipeline().remove(this);
            status.complete(response.status().code());
        }
    }
}
