package acme.shop;

import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Stands around every call of the shop's own code, so that its frames are the innermost. */
@Aspect
@Component
@Order(1)
public class Timing {
    @Around("within(acme.shop.Orders) || within(acme.shop.Audit) || execution(* acme.shop.Products.*(..))")
    public Object time(ProceedingJoinPoint call) throws Throwable {
        return call.proceed();
    }
}
